"""A small study folder with its own copy of the package, run by the real Snakemake."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

import equipoise
from equipoise.study.template import write_study

CONFIG = """
audit: {runs: 200, tries: 48, thorough: false}
scenarios:
  effects:
    study: balance
    design: rff
    n: 200
    penalty: [0.01, 0.1]
    replications: 4
    population: false
  rules:
    study: privacy
    design: linear
    n: 200
    test_size: 200
    epsilon: [1, 10]
    pilot_replications: 1
    replications: 4
"""


class Study:
    def __init__(self, folder, config=CONFIG):
        self.folder = folder
        write_study(folder)
        shutil.copytree(Path(equipoise.__file__).parent, folder / "package/equipoise")
        self.write("config/config.yaml", config)
        self.environment = os.environ | {"PYTHONPATH": str(folder / "package")}

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def start(self, *words, **options):
        return subprocess.Popen(
            [sys.executable, "-m", *words],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def python(self, *words, succeeds=True):
        process = self.start(*words)
        output = process.communicate(timeout=600)[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def run(self, *words, succeeds=True):
        return self.python("snakemake", "--cores", "2", *words, succeeds=succeeds)

    def computed(self, *words):
        """Run, and name the chunks that were written."""
        before = self._chunks()
        self.run(*words)
        return {f"{path.parts[-3]}/{path.stem}" for path, _ in self._chunks() - before}

    def table(self, name):
        return pd.read_csv(self.folder / f"results/tables/{name}.csv")

    def _chunks(self):
        found = self.folder.glob("results/store/*/*/fits-*.parquet")
        return {(path, path.stat().st_mtime_ns) for path in found}
