PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
REQUIREMENTS := $(wildcard assignments/*/requirements.txt)
DEMO := hw2-ngrams

.PHONY: demo setup test test-full lint pins

demo: .venv/.demo
	$(BIN)/autograder demo $(DEMO)

setup: .venv/.all

test: lint
	$(BIN)/pytest -q -n auto
	$(BIN)/autograder verify

# Needs the real data: run `autograder data` first.
test-full: setup
	$(BIN)/pytest -q -m full -rs
	$(BIN)/autograder verify --mutants

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --exclude assignments --exclude tests/course .
	$(BIN)/mypy autograder
	for folder in solutions/* datasets/*; do \
	    set -- $$folder/*.py; [ ! -f $$1 ] || $(BIN)/mypy --no-error-summary "$$@" || exit 1; \
	done

pins: setup
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	    --all-extras pyproject.toml $(REQUIREMENTS) --output-file constraints.txt

.venv/.demo: pyproject.toml constraints.txt assignments/$(DEMO)/requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(INSTALL) --editable . --requirement assignments/$(DEMO)/requirements.txt
	$(BIN)/python -m compileall -q autograder
	touch $@

.venv/.all: .venv/.demo $(REQUIREMENTS)
	$(INSTALL) --editable '.[dev,nbgrader]' $(addprefix --requirement ,$(REQUIREMENTS))
	touch $@
