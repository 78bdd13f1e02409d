PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install pins traces docs check-install

demo: install
	$(BIN)/ascend-sim exec examples/cpp/vector_add.asc
	$(BIN)/ascend-sim compare examples/ladder.yaml --timeline ladder.png

test: install
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	scripts/check_cpp.sh $(BIN)

pins: install
	cd tests && ../$(BIN)/python -m pins

traces: install
	$(BIN)/python traces/remake.py

docs: install
	$(BIN)/python scripts/features.py
	$(BIN)/python scripts/docs.py

check-install: install
	scripts/check_install.sh $(BIN)/python

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@
