"""Putting a table of timings, with its hardware, into docs/performance.md."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from equipoise.files import write_text
from equipoise.report.typeset import Table, markdown_grid
from tools.blocks import ROOT, with_block

PAGE = ROOT / "docs/performance.md"


def record(name: str, header: Sequence[str], rows: Sequence[Sequence[str]], labels: int) -> None:
    libraries = ", ".join(f"{each} {version(each)}" for each in ("numpy", "scipy"))
    machine = f"{_processor()}, {os.cpu_count()} cores; Python {platform.python_version()}"
    text = f"{markdown_grid(Table('', '', header, rows, labels))}\n{machine}, {libraries}.\n"
    print(text)
    write_text(PAGE, with_block(PAGE, name, text))


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    found = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return found[1] if found else platform.processor()
