"""`equipoise init`: a study folder made from the workflow that ships in the package."""

import shutil
from pathlib import Path

from equipoise.errors import InputError

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the workflow in template/. In a checkout it is at the root.
SOURCE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent.parent
_PARTS = ("Snakefile", "config", "examples", "profiles", "workflow")


def write_study(directory: Path) -> None:
    if taken := [part for part in _PARTS if (directory / part).exists()]:
        raise InputError(f"{directory} already has {', '.join(taken)}; choose another folder")
    directory.mkdir(parents=True, exist_ok=True)
    for part in _PARTS:
        if (SOURCE / part).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(SOURCE / part, directory / part, ignore=ignore)
        else:
            shutil.copyfile(SOURCE / part, directory / part)
