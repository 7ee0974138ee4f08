"""Writing files so that a reader never sees half of one, and a spreadsheet never runs one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet would run, unless it is a signed number.
_FORMULA_STARTS = ("=", "@", "+", "-")
_NUMBER = r" *[+-][0-9.,]+(?:[eE][+-]?[0-9]+)? *"


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has succeeded."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_csv(path: str | Path, table: pd.DataFrame, float_format: str | None = None) -> None:
    write_text(path, csv_text(table, float_format))


def csv_text(table: pd.DataFrame, float_format: str | None = None) -> str:
    """Render a table as CSV, with an apostrophe before any text that would start a formula."""
    safe = table.set_axis(_as_text(table.columns.to_series()).tolist(), axis=1)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _as_text(safe.iloc[:, position]).array)
    return safe.to_csv(index=False, float_format=float_format, lineterminator="\n")


def _as_text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    # No \s here: pandas would match it one cell at a time.
    runs = text.str.lstrip().str.startswith(_FORMULA_STARTS) | text.str.startswith(("\t", "\r"))
    runs &= ~text.str.fullmatch(_NUMBER)
    return text.mask(runs, "'" + text) if runs.any() else cells
