"""Generated blocks in a written page, each between `<!-- name -->` and `<!-- end -->`."""

from pathlib import Path

ROOT = Path(__file__).parent.parent


def with_block(page: Path, name: str, text: str) -> str:
    before, start, rest = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition("<!-- end -->")
    if not end:
        raise ValueError(f"{page.name} has no block named '{name}'.")
    return before + start + text + end + after
