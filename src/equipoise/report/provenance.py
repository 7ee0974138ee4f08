"""What produced a run: its commit, libraries, BLAS and data."""

import platform
import subprocess
from importlib.metadata import version
from pathlib import Path

import numpy as np

from equipoise.study.manifest import Plan

_LIBRARIES = ("equipoise", "numpy", "scipy", "pandas", "matplotlib", "snakemake")


def provenance(plan: Plan) -> dict[str, str]:
    blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    return {
        "Commit": _commit(),
        "Base seed": str(plan.seed),
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{library: version(library) for library in _LIBRARIES},
        "BLAS": f"{blas['name']} {blas.get('version', '')}, one thread per fit",
        **{f"SHA-256 of {name}": digest for name, digest in plan.data_hashes.items()},
        **{f"Hash of {each.name}": Path(each.folder).name for each in plan.scenarios},
    }


def _commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], text=True, stderr=subprocess.DEVNULL)

    try:
        # The run's own outputs are tracked, and do not count as edits.
        edited = git("status", "--porcelain", "--", ".", ":!results", ":!figures")
        return git("rev-parse", "HEAD").strip() + ", with uncommitted changes" * bool(edited)
    except (OSError, subprocess.CalledProcessError):
        return "none: the study's folder is not a git checkout"
