PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: checkup test test-clients lint format docs bench fuzz

# Your own week, or the demo when no agent has left transcripts here.
checkup: $(VENV)/product
	@$(BIN)/python -c "from tokenops.pipelines.transcripts import any_found; exit(not any_found())" \
		&& demo= || demo=--demo; $(BIN)/tokenops checkup $$demo $(ARGS)

test: $(VENV)/test
	$(BIN)/python -P -m pytest -n auto $(ARGS)

# The hooks inside the real agents, against a mock model. It needs Linux, Node.js and tmux.
test-clients: $(VENV)/test
	.ci/install-clients
	$(BIN)/python -P -m pytest tests/clients $(ARGS)

lint: $(VENV)/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/python docs/generate.py --check

format: $(VENV)/lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(VENV)/product
	$(BIN)/python docs/generate.py

bench: $(VENV)/test
	$(BIN)/python tests/bench/run.py $(ARGS)

# Ten minutes for each reader and hook. It needs Linux or macOS, and a Python that atheris supports.
fuzz: $(VENV)/fuzz
	$(BIN)/python tests/fuzz/run.py $(ARGS)

$(VENV)/product: pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('TokenOps needs Python 3.11 or newer: make PYTHON=python3.11')"
	@echo "Installing TokenOps into $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV) && $(PIP) --editable . >&2 && touch $@

$(VENV)/test $(VENV)/lint $(VENV)/fuzz: $(VENV)/product
	@$(PIP) --editable ".[$(@F)]" && touch $@

$(VENV)/lint: $(VENV)/test
