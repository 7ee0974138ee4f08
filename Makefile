PYTHON ?= python3
CORES ?= all
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint constraints.txt --editable
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: study setup test test-slow slurm bench bench-scale docs pin

study: setup
	$(BIN)/snakemake --cores $(CORES)

setup: .venv/.runtime

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile --no-loadscope-reorder
	$(BIN)/snakemake --lint --configfile config/quick.yaml
	$(BIN)/snakemake --cores 2 --configfile config/quick.yaml

test-slow: .venv/.dev
	$(BIN)/pytest --quiet -m slow

slurm: setup
	$(INSTALL) '.[slurm]'
	bash tests/slurm.sh

bench: .venv-peers/.ready
	.venv-peers/bin/python -m benchmarks.peers

bench-scale: .venv/.dev
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.study

docs: setup
	$(BIN)/python -m tools.write_docs

pin:
	$(PYTHON) -m venv --clear .venv-pin
	.venv-pin/bin/pip install --quiet --editable '.[dev,slurm]'
	head -1 constraints.txt > .venv-pin/constraints.txt
	.venv-pin/bin/pip freeze --exclude-editable >> .venv-pin/constraints.txt
	mv .venv-pin/constraints.txt constraints.txt

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Equipoise needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $@ .venv/.runtime

# The peers need an older scikit-learn than the tests do.
.venv-peers/.ready: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/requirements.txt --editable .
	touch $@
