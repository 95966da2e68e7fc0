PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install

.PHONY: run test lint benchmarks

run: .venv/app
	$(BIN)/panel serve app --address 127.0.0.1

test: .venv/test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(if $(SLOW),,-m "not slow")

lint: .venv/dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports
	npx eslint gatviz

benchmarks: .venv/test .venv/pyg .venv/chem
	$(BIN)/python -m benchmarks

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/test .venv/dev .venv/pyg .venv/chem: pyproject.toml | $(BIN)/python
	$(INSTALL) -e ".[$(@F)]"
	touch $@
