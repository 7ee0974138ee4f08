"""`equipoise init`: a study folder made from the workflow that ships in the package."""

import shutil
from pathlib import Path

from equipoise.errors import InputError

_PACKAGE = Path(__file__).parent.parent
_PARTS = ("Snakefile", "config", "examples", "profiles", "workflow")


def write_study(directory: Path) -> None:
    # A wheel holds these files in template/. In a checkout they are at its root.
    source = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent.parent
    if taken := [part for part in _PARTS if (directory / part).exists()]:
        raise InputError(f"{directory} already has {', '.join(taken)}; choose another folder")
    directory.mkdir(parents=True, exist_ok=True)
    for part in _PARTS:
        if (source / part).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / part, directory / part, ignore=ignore)
        else:
            shutil.copyfile(source / part, directory / part)
