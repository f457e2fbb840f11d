PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-slow bench screenshot tables constraints

demo: $(VENV)/.product
	$(BIN)/binloom demo

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q src binning sql flows tasks
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

# The exported SQL in PySpark and MariaDB, and 50 kills. Needs Java 17 and MariaDB's server.
# PySpark gets a folder of its own, because Great Expectations would import it on every run.
test-slow: $(VENV)/.dev
	$(INSTALL) --upgrade --target $(VENV)/engines --group engines
	PYTHONPATH=$(VENV)/engines $(BIN)/pytest -m slow tests/pipeline
	$(BIN)/pytest -m slow tests/system

bench: $(VENV)/.dev
	$(INSTALL) --group bench
	$(BIN)/python benchmarks/job.py headline ordinary job card continuous small
	$(BIN)/python benchmarks/survey.py

screenshot: $(VENV)/.dev
	$(BIN)/python docs/screenshot.py

tables: $(VENV)/.product
	$(BIN)/python docs/tables.py

# Pin whatever is installed now.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude binloom --exclude pip | tr A-Z_ a-z- | sort > constraints.txt

$(VENV)/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.product
	$(INSTALL) --editable ".[dask,editor,postgres]" --group dev
	# JupyterLab brings this optional checker, which would add a second to every start of Prefect.
	$(BIN)/python -m pip uninstall --quiet --yes rfc3987-syntax
	touch $@
