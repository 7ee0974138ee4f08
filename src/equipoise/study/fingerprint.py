"""Hashes of the code and files that a result depends on."""

import json
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from equipoise.errors import InputError

_PACKAGE = Path(__file__).parent.parent
_SHARED = ("arrays.py", "errors.py", "balancing")
_JOBS = (*_SHARED, "documents.py", "designs", "study")
# Whole packages, since tracing imports would miss what is loaded late.
SOURCES = {
    "balance": (*_JOBS, "effects"),
    "privacy": (*_JOBS, "privacy"),
    "audit": (*_SHARED, "privacy", "audits", "study/seeds.py", "study/audit.py"),
    "tables": ("api/reading.py", "api/encoding.py", "api/cells.py"),
    "report": ("report", "style.py", "files.py"),
}


def digest(content: Any) -> str:
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint(sources: Iterable[str], files: Iterable[str] = ()) -> str:
    """Of the named parts of this package, and of a user's files."""
    paths = [
        path
        for part in sorted({part for source in sources for part in SOURCES[source]})
        for path in sorted([_PACKAGE / part, *(_PACKAGE / part).rglob("*")])
        if path.suffix in (".py", ".j2")
    ]
    return digest([hash_file(path) for path in (*paths, *map(Path, files))])


def hash_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def require_unchanged(planned: str, sources: Iterable[str], files: Iterable[str] = ()) -> None:
    if fingerprint(sources, files) != planned:
        raise InputError(
            "the source changed after this job was planned, so its result is not stored; "
            "run snakemake again"
        )
