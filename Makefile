PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: run test test-slow lint benchmarks

run: .venv/app
	$(BIN)/panel serve app --address 127.0.0.1

test: .venv/test
	$(PYTEST) -m "not slow"

test-slow: .venv/test
	$(PYTEST) -m slow

lint: .venv/dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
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
	$(BIN)/python -m pip install -e .
	touch $@

.venv/test .venv/dev .venv/pyg .venv/chem: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[$(@F)]"
	touch $@
