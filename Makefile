PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: book test lab lint check-book mutations benchmarks

# Execute every chapter and render the book to _build/html/index.html.
book: $(READY)
	rm -rf _build
	PATH="$(CURDIR)/$(BIN):$$PATH" OMP_NUM_THREADS=1 TRANSDUCT_PROGRESS=0 \
	  $(BIN)/jupyter-book build . -W -n --keep-going

test: $(READY)
	$(BIN)/pytest parity_tests -n auto -m "not book"

# Open the chapters as notebooks.
lab: $(READY)
	mkdir -p .venv/share/jupyter/lab/settings
	cp book/_lab/overrides.json .venv/share/jupyter/lab/settings/
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab --config=book/_lab/jupyter_server_config.py book

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Load every page of the built book in Chromium.
check-book: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest parity_tests -n auto -m book

# Break an equation of each method in turn, and see that a test fails.
mutations: $(READY)
	$(BIN)/python parity_tests/mutations.py

benchmarks: $(READY)
	$(BIN)/pip install --quiet --no-deps -r benchmarks/requirements.txt
	$(BIN)/python benchmarks/run.py --record
	$(BIN)/python benchmarks/sweep.py --record
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/tables.py --record

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@
