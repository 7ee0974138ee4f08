"""`make docs`: rewrite everything that is generated from the tables or from the config's model."""

import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from equipoise.files import write_text
from tools import config_reference
from tools.blocks import ROOT, with_block
from tools.findings import Findings


def pages() -> dict[Path, str]:
    templates = Environment(
        loader=FileSystemLoader(ROOT / "tools/templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals["f"] = Findings()
    templates.filters["number"] = "{:,g}".format
    readme, keys = ROOT / "README.md", ROOT / "config/README.md"
    return {
        readme: with_block(readme, "findings", templates.get_template("headlines.md.j2").render()),
        ROOT / "docs/findings.md": templates.get_template("findings.md.j2").render(),
        keys: with_block(keys, "keys", config_reference.reference()),
        ROOT / "config/schema.json": json.dumps(config_reference.json_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in pages().items():
        write_text(path, text)
