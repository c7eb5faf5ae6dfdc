# `make demo` and `make test` install what they need into .venv. PYTHON names the interpreter: 3.11 to 3.13.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test gpu lint format install constraints

demo: .venv/.runtime
	$(BIN)/ferlab train

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

gpu: .venv/.dev
	@$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "PyTorch sees no GPU here.")'
	$(BIN)/pytest tests/runs/test_gpu.py
	$(BIN)/python -m benchmarks.training

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: .venv/.dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

install: .venv/.runtime

# Needs uv. The file pins versions for every supported Python and platform, and names no index.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate \
		--quiet --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"ferlab needs Python 3.11 to 3.13. Name one: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing ferlab into .venv. PyTorch is large, so the first time takes some minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.runtime
	$(INSTALL) --editable '.[dev]'
	@touch $@
