"""Reading a user's file into a table."""

import csv
import io
import logging
import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from equipoise.api import cells
from equipoise.errors import InputError, suggest

_log = logging.getLogger(__name__)
MAX_BYTES = 4 * 2**30
_HEADER_ROWS = 50
_SEPARATORS = ",;\t"


def read_table(
    path: str | Path, names: Sequence[str], *, infer: bool = True, encoding: str = "utf-8"
) -> pd.DataFrame:
    """Read CSV, TSV, Parquet, Stata or Excel. The header is the first row that holds `names`.

    Blank rows and unnamed columns are left out. Without `infer`, the cells of a text file stay
    text and Stata's stay codes, so that no row can change how another is read.
    """
    path = Path(path)
    _log.info("Reading %s", path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is past the limit of {MAX_BYTES // 2**30} GiB")
        # A library's warning could quote a private cell.
        with warnings.catch_warnings(action="ignore"):
            table = _read(path, names, infer, encoding)
    except (UnicodeError, LookupError):
        message = f"the file is not {encoding} text; save it as UTF-8 or give its --encoding"
        raise InputError(f"{path}: {message}") from None
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        reason = getattr(error, "strerror", None) or str(error).strip().split("\n")[0]
        raise InputError(f"{path}: {reason}") from None
    table = table.loc[:, [bool(str(name).strip()) for name in table.columns]]
    if table.empty:
        raise InputError(f"{path}: the table has no rows")
    return table.rename(columns=lambda name: str(name).strip()).reset_index(drop=True)


def read_typed(
    path: str | Path, names: Sequence[str], decimal: str | None = None, encoding: str = "utf-8"
) -> pd.DataFrame:
    """A table with plain numbers parsed, unless a point in them might mark thousands."""
    table = read_table(path, names, encoding=encoding)
    columns = [column for _, column in table.items()]
    commas = decimal == "," or any(
        column.astype("str").str.strip().str.fullmatch("[+-]?[0-9.]*,[0-9]+").any()
        for column in columns
        if column.dtype.kind == "O"
    )
    grouped = cells.may_group_with_points(table) and any(
        (column.abs().between(1, 1000) | (column == 0) | column.isna()).all()
        for column in columns
        if column.dtype.kind == "f"
    )
    doubtful = "separator" in table.attrs and (commas or grouped)
    return read_table(path, names, infer=False, encoding=encoding) if doubtful else table


def _read(path: Path, names: Sequence[str], infer: bool, encoding: str) -> pd.DataFrame:
    match path.suffix.lower():
        case ".parquet" | ".pq":
            table = pd.read_parquet(path)
            return table.reset_index() if any(table.index.names) and not infer else table
        case ".dta":
            return pd.read_stata(path, convert_categoricals=infer)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            return _read_sheet(path, names, infer)
    return _read_text(path, names, infer, encoding)


def _read_text(path: Path, names: Sequence[str], infer: bool, encoding: str) -> pd.DataFrame:
    csv.field_size_limit(2**31 - 1)
    with pa.input_stream(path) as stream:
        head = io.TextIOWrapper(stream, encoding, newline="")
        lines = [line.lstrip("\ufeff") for line in islice(head, _HEADER_ROWS)]
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator), []))
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    ]
    number, separator, header = candidates[_find_header([row for *_, row in candidates], names)]
    positions = [str(position) for position in range(len(header))]
    ragged: list[Any] = []

    def skip_if_blank(row: Any) -> str:
        if row.text.strip(f" \r\n\x1a{separator}"):
            ragged.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(
            skip_rows=number + 1, column_names=positions, encoding=encoding, block_size=2**24
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
        ),
        pyarrow.csv.ConvertOptions(
            column_types=None if infer else dict.fromkeys(positions, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    texts = (column for column in table.columns if pa.types.is_string(column.type))
    if any(pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py() for column in texts):
        _require_closed_quotes(path, number + 1, separator, encoding)
    if ragged:
        raise InputError(
            f"{len(ragged)} rows do not have the header's {len(header)} cells; "
            f"the first has {ragged[0].actual_columns}"
        )
    if any(pa.types.is_binary(kind) for kind in table.schema.types):
        raise UnicodeError
    frame = table.to_pandas(self_destruct=True)
    frame.attrs["separator"] = separator
    return _without_blank_rows(frame).set_axis(header, axis=1)


def _require_closed_quotes(path: Path, skipped: int, separator: str, encoding: str) -> None:
    """Arrow lets a stray quote swallow the rows after it, where the csv module objects."""
    with pa.input_stream(path) as stream:
        lines = islice(io.TextIOWrapper(stream, encoding, newline=""), skipped, None)
        rows, read = csv.reader(lines, delimiter=separator, strict=True), 0
        try:
            for _ in rows:
                read = rows.line_num
        except csv.Error:
            raise InputError(f"a quote in line {skipped + read + 1} is not closed") from None


def _read_sheet(path: Path, names: Sequence[str], infer: bool) -> pd.DataFrame:
    sheets = pd.read_excel(path, None, header=None, dtype=object, keep_default_na=False)
    heads = {name: sheet.head(_HEADER_ROWS).to_numpy().tolist() for name, sheet in sheets.items()}
    matching = [name for name, rows in heads.items() if any(not _absent(r, names) for r in rows)]
    if len(matching) > 1:
        raise InputError(f"sheets {' and '.join(map(repr, matching))} both match; keep one")
    name = matching[0] if matching else next(iter(sheets))
    number = _find_header(heads[name], names)
    body = sheets[name].iloc[number + 1 :]
    body = _without_blank_rows(body.mask(body == "")).set_axis(heads[name][number], axis=1)
    return body.infer_objects() if infer else body


def _without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    filled = pd.Series(False, index=table.index)
    for _, column in table.items():
        if filled.all():
            return table
        spaces = column.dtype.kind == "O" and column.astype("str").str.isspace()
        filled |= column.notna() & (spaces == 0)
    return table[filled]


def _find_header(rows: list[list[Any]], names: Sequence[str]) -> int:
    if not any(str(cell).strip() for row in rows for cell in row):
        raise InputError("the file is empty")
    best = min(range(len(rows)), key=lambda at: (len(_absent(rows[at], names)), -len(rows[at])))
    if absent := _absent(rows[best], names):
        # Other cells are named only from a row that is known to be the header, not a record.
        known = len(absent) < len(names)
        hint = suggest(absent[0], map(str, rows[best])) if known else "is the header missing?"
        raise InputError(f"no column {absent[0]!r} in the first {_HEADER_ROWS} rows; {hint}")
    return best


def _absent(row: Iterable[Any], names: Sequence[str]) -> list[str]:
    keys = {cells.name_key(cell) for cell in row}
    return [name for name in names if cells.name_key(name) not in keys]
