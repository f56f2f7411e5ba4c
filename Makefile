PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/uv pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt
REQUIREMENTS := $(wildcard assignments/*/requirements.txt)
DEMO := hw2-ngrams

.PHONY: demo setup test test-quick test-full test-gpt2 test-torch test-translation lint bench pins

demo: .venv/.demo
	$(BIN)/autograder demo $(DEMO)

setup: .venv/.all

test: lint test-quick
	$(BIN)/autograder verify

test-quick: setup
	$(BIN)/pytest -q -n 3

# Real corpora and models, large classes and mutants. Run `autograder data` first.
test-full: setup
	$(BIN)/pytest -q -m full -rs
	$(BIN)/autograder verify --mutants

# hw6's reference beside `transformers`. It downloads two models, 0.9 GB in all.
test-gpt2: setup
	$(BIN)/python -m pip install --quiet --constraint constraints.txt torch==2.13.0 transformers==5.27.1
	$(BIN)/pytest -q -m gpt2 -rsP

test-torch: setup
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/pytest -q -m torch -rs

test-translation: setup
	$(BIN)/python -m pip install --quiet -r assignments/hw5-documents/requirements-translation.txt
	$(BIN)/pytest -q -m translation -rs

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --exclude assignments --exclude tests/course --exclude '*.md' .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy autograder bench hatch_build.py solutions/*/*.py
	cd assignments/hw5-documents && MYPYPATH=../../solutions/hw5-documents \
	    ../../$(BIN)/mypy --config-file ../../pyproject.toml -p models -p translation
	MYPYPATH=solutions/hw6-transformer $(BIN)/mypy \
	    $(addprefix assignments/hw6-transformer/,weights.py toys.py pretrained.py explore.py)
	for folder in datasets/*; do \
	    set -- $$folder/*.py; [ ! -f $$1 ] || $(BIN)/mypy --no-error-summary "$$@" || exit 1; \
	done

bench: setup
	$(BIN)/python -m bench $(PARTS)

pins:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	    --all-extras pyproject.toml $(REQUIREMENTS) --output-file constraints.txt

.venv/.demo: pyproject.toml constraints.txt assignments/$(DEMO)/requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(INSTALL) --editable . --requirement assignments/$(DEMO)/requirements.txt
	$(BIN)/python -m compileall -q autograder
	touch $@

.venv/.all: .venv/.demo $(REQUIREMENTS)
	$(INSTALL) --editable '.[dev,dask,nbgrader]' $(addprefix --requirement ,$(REQUIREMENTS))
	touch $@
