"""Generated blocks in a written page, each between `<!-- name -->` and `<!-- end -->`."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def with_block(page: Path, name: str, text: str) -> str:
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    return block.sub(lambda _: text, page.read_text(encoding="utf-8"))
