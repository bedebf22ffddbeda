PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
# Pinned here only, so that every checkout runs the same build. The package takes a range.
TORCH ?= torch==2.13.0

.PHONY: test layers demo

# make demo ARGS="answers.jsonl --limit 200"
demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py $(ARGS)

# import-linter reads a package from one folder, so it gets a copy with both source roots joined.
layers: $(VENV)/.dev
	rm -rf .layers_cache && mkdir .layers_cache
	cp -R core/cfe_guard adapters/cfe_guard .layers_cache
	PYTHONPATH=.layers_cache $(BIN)/lint-imports --no-cache --no-logo && rm -rf .layers_cache

test: $(VENV)/.dev layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto $(ARGS)

$(VENV)/.torch:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	touch $@

$(VENV)/.demo: pyproject.toml constraints.txt $(VENV)/.torch
	$(BIN)/pip install --quiet --constraint $(CONSTRAINTS) --editable '.[inspect,local]'
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt $(VENV)/.torch
	$(BIN)/pip install --quiet --constraint $(CONSTRAINTS) --editable '.[dev]'
	touch $@
