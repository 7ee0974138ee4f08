"""Tables of text as Markdown and as booktabs LaTeX. Every cell is escaped."""

import re
from collections.abc import Iterable, Sequence
from math import floor, isfinite, log10
from typing import NamedTuple

VALUE_DIGITS = 4
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--"}
_LATEX |= {"λ": r"$\lambda$", "ε": r"$\varepsilon$", "δ": r"$\delta$", "†": r"$\dagger$"}
_LATEX |= {"≤": r"$\le$", "∞": r"$\infty$", "×": r"$\times$", "±": r"$\pm$", "−": "$-$"}
# Underscores inside a word are not emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&$~#]|(?<!\w)_|_(?!\w)")
_ROWS_PER_PAGE = 40


class Table(NamedTuple):
    """The first `labels` columns are text, and the rest numbers."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int


def with_error(value: float, mcse: float) -> str:
    """The value and its error in brackets, to the error's second digit if the value has it."""
    if not isfinite(value):
        return "–"
    if not mcse > 0 or not 1e-7 < mcse < 1e6:
        return f"{value:.3g}" + (f" ({mcse:.2g})" if mcse > 0 else "")
    first, stored = -floor(log10(mcse)), VALUE_DIGITS - 1 - floor(log10(abs(value) or mcse))
    decimals = max(min(first + 1, stored), first, 0)
    return f"{value:.{decimals}f} ({mcse:.{decimals}f})"


def markdown(tables: Iterable[Table]) -> str:
    return "\n".join(
        f"**{markdown_text(table.title)}** {markdown_text(table.note)}\n\n{markdown_grid(table)}"
        for table in tables
    )


def markdown_grid(table: Table) -> str:
    rule = [":--" if at < table.labels else "--:" for at in range(len(table.header))]
    header, *rows = (list(map(markdown_text, row)) for row in (table.header, *table.rows))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows)) if rows else ""


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def latex(tables: Iterable[Table]) -> str:
    return "% Needs the booktabs, graphicx and longtable packages.\n" + "".join(
        map(_latex_table, tables)
    )


def _latex_table(table: Table) -> str:
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    caption = f"\\caption{{{_latex_text(f'{table.title} {table.note}')}}}"
    header, *rows = (
        " & ".join(map(_latex_text, row)) + r" \\" for row in (table.header, *table.rows)
    )
    head = [r"\toprule", header, r"\midrule"]
    if len(rows) > _ROWS_PER_PAGE:
        lines = [r"{\scriptsize", f"\\begin{{longtable}}{{{columns}}}", caption + r" \\"]
        lines += [*head, r"\endfirsthead", *head, r"\endhead", *rows, r"\bottomrule"]
        lines += [r"\end{longtable}}"]
    else:
        lines = [r"\begin{table}[htbp]", r"\centering\footnotesize", caption]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [f"\\begin{{tabular}}{{{columns}}}", *head, *rows, r"\bottomrule"]
        lines += [r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
