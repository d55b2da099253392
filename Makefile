PYTHON ?= python3
BIN := .venv/bin
DEMO_MODEL := HuggingFaceTB/SmolLM3-3B:Q4_0
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test setup compile docs

demo: setup
	$(BIN)/sdgq run examples/knowledge.yaml --model $(DEMO_MODEL) --rows 10 -o demo-output
	$(BIN)/python examples/show_rows.py demo-output

test: setup .venv/can-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest

setup: .venv/installed
	@sh scripts/get-redis.sh
	@sh scripts/get-pandoc.sh

compile: .venv/installed
	$(BIN)/python scripts/get_llama.py compile

docs: .venv/installed
	$(BIN)/python scripts/cli_reference.py > docs/cli.md

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "sdgq needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python scripts/get_llama.py
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# Only `sdgq train` needs torch, so the demo goes without.
.venv/can-train: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train]'
	@touch $@
