"""What a column name or a cell of a user's table means. Each cell is read on its own."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from equipoise.arrays import Array, Mask
from equipoise.errors import InputError, suggest

MISSING = ("", ".", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "#N/A")
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"
_GROUPED = {
    ",": r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?",
    ".": r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?",
}
# 1,234 and 1.234 mean a thousand to some writers and one to others.
_AMBIGUOUS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def name_key(name: Any) -> str:
    """A column name without its case and spacing."""
    return re.sub(r"[\s_]+", "_", _folded(name))


def _folded(name: Any) -> str:
    # Systems differ in whether they store ü as one character or as two.
    return normalize("NFC", str(name)).strip().casefold()


def find_columns(wanted: Sequence[Hashable], columns: pd.Index) -> list[int]:
    """The position of each wanted column: by its exact name, or failing that by its key."""
    names = columns.tolist()
    exact = {name: position for position, name in enumerate(names)}
    unique = len(exact) == len(names)
    return [exact[name] if unique and name in exact else _find(name, names) for name in wanted]


def _find(wanted: Hashable, names: list[Any]) -> int:
    found = [at for at, name in enumerate(names) if name == wanted]
    found = found or [at for at, name in enumerate(names) if name_key(name) == name_key(wanted)]
    if not found:
        raise InputError(f"no column {wanted!r}; {suggest(str(wanted), map(str, names))}")
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {wanted!r}; rename all but one")
    return found[0]


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def text(column: pd.Series, labels: Collection[str] = ()) -> pd.Series:
    """Cells as text without surrounding space. One that says NA is missing, unless a label does."""
    if isinstance(column.dtype, pd.StringDtype):
        cells = column.astype("str").str.strip()
    else:
        # As objects, since pandas would choose one format for a whole column of times.
        cells = column.astype(object).astype("str").str.strip().str.removesuffix(" 00:00:00")
    return cells.mask(cells.isin([word for word in MISSING if label_key(word) not in labels]))


def may_group_with_points(table: pd.DataFrame | pd.Series) -> bool:
    """Files with semicolons or tabs often come from places where 1.234 is a thousand."""
    return table.attrs.get("separator", ",") != ","


def numbers(column: pd.Series, decimal: str | None = None) -> Array:
    """Cells as numbers, and NaN where they are not.

    Either decimal mark is understood. `decimal` settles cells such as 1,234; without it a lone
    mark is a decimal one.
    """
    if is_numeric(column):
        return column.to_numpy(float)
    cells = text(column).str.replace("−", "-")
    # A cell that a spreadsheet stored as a number has no thousands mark.
    stored = _stored_numbers(column)
    plain = cells.str.fullmatch(_NUMBER)
    if decimal == "," or not (plain | cells.isna()).all():
        cells = cells.str.replace("([0-9])[ '\u00a0\u202f]([0-9]{3})", r"\1\2", regex=True)
        for accounting in (r"^\(([0-9.,]+)\)$", r"^([0-9.,]+)-$"):
            cells = cells.str.replace(accounting, r"-\1", regex=True)
        unclear = cells.str.fullmatch(_AMBIGUOUS)
        for mark, pattern in _GROUPED.items():
            grouped = cells.str.fullmatch(pattern) & (~unclear | (decimal not in (None, mark)))
            cells = cells.mask(grouped & ~stored, cells.str.replace(mark, ""))
        cells = cells.str.replace(",", ".")
        for word, digit in _TRUTH.items():
            cells = cells.mask(cells.str.lower() == word, digit)
        plain = cells.str.fullmatch(_NUMBER)
    # Arrow rounds correctly, so a file gives the same bits as the table that it was saved from.
    parsed = pc.cast(pa.array(cells.where(plain), pa.string()), pa.float64())
    return parsed.to_numpy(zero_copy_only=False)


def decimal_mark(table: pd.DataFrame) -> str | None:
    """The decimal mark that a table's clear cells use. Raise if a cell such as 1,234 stays open."""
    texts = (column.astype("str") for _, column in table.items() if not is_numeric(column))
    open_points = may_group_with_points(table)
    if not open_points and not any(cells.str.contains(r",|\..*\.").any() for cells in texts):
        return None
    commas, points, unclear = False, False, []
    for name, column in table.items():
        cells = text(column[~_stored_numbers(column)])
        doubtful = cells.str.fullmatch(_AMBIGUOUS)
        unclear.append((name, cells[doubtful]))
        clear = cells[~doubtful].str.replace("−", "-")
        grouped = {mark: clear.str.fullmatch(pattern) for mark, pattern in _GROUPED.items()}
        fraction = {m: clear.str.fullmatch(rf"[+-]?[0-9]*[{m}][0-9]+(?:[eE].+)?") for m in ".,"}
        commas |= bool((fraction[","] | grouped["."]).any())
        points |= bool((fraction["."] | grouped[","]).any())
    if commas != points:
        return "," if commas else "."
    for name, cells in unclear:
        if commas or open_points or cells.str.contains(",").any():
            for example in cells.head(1):
                raise InputError(
                    f"column {name!r} has {len(cells)} values such as {example!r}, whose mark may "
                    "be a decimal or a thousands one; name the decimal mark with --decimal"
                )
    return None


def _stored_numbers(column: pd.Series) -> Mask:
    if column.dtype == object:
        return np.array([not isinstance(cell, str) for cell in column], dtype=bool)
    return np.full(len(column), is_numeric(column))


def label_key(label: Any) -> str:
    """A label without its case and spacing, where 1, 1.0, TRUE and yes are all the same."""
    key = _folded(label).replace("−", "-")
    key = _TRUTH.get(key, key)
    number = key.replace(",", ".")
    if re.fullmatch(_NUMBER, number, re.ASCII):
        return repr(float(number) + 0.0).removesuffix(".0")
    return key


def label_keys(column: pd.Series, declared: Collection[str] = ()) -> pd.Categorical:
    codes, labels = pd.factorize(column if is_numeric(column) else text(column, declared))
    merged, keys = pd.factorize(np.array([label_key(label) for label in labels], dtype=object))
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], keys, validate=False)
