PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
# Pinned here only, so that every checkout runs the same build. The package takes a range.
TORCH ?= torch==2.13.0

.PHONY: test trainers layers demo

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

# verl and verifiers need other versions of openai and transformers, so they get an environment
# that lies over the main one. verifiers 0.4 has dropped `Rubric`, so 0.3 is tested too.
TRAINERS := $(VENV)/trainers
trainers: $(TRAINERS)/.installed
	$(TRAINERS)/bin/python -m pytest tests/reward/trainers/through_ver*.py
	PYTHONPATH=$(TRAINERS)/older $(TRAINERS)/bin/python -m pytest tests/reward/trainers/through_rubrics.py

SITE_PACKAGES := -c 'import site; print(site.getsitepackages()[0])'
$(TRAINERS)/.installed: $(VENV)/.dev
	$(PYTHON) -m venv $(TRAINERS)
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE_PACKAGES))')" \
		> "$$($(TRAINERS)/bin/python $(SITE_PACKAGES))/main.pth"
	$(TRAINERS)/bin/pip install --quiet verifiers==0.4.0 \
		codetiming==1.4.0 omegaconf==2.4.0 ray==2.61.0 tensordict==0.10.0
	$(TRAINERS)/bin/pip install --quiet --no-deps verl==0.9.1
	$(TRAINERS)/bin/pip install --quiet --no-deps --upgrade --target $(TRAINERS)/older verifiers==0.3.1
	touch $@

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
