PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: checkup test test-clients lint format docs bench

# Your own week, or the demo when no agent has left transcripts here.
checkup: .venv/product
	@$(BIN)/python -c "from tokenops.pipelines.transcripts import any_found; exit(not any_found())" \
		&& demo= || demo=--demo; $(BIN)/tokenops checkup $$demo $(ARGS)

test: .venv/test
	$(BIN)/python -m pytest -n auto $(ARGS)

# The hooks inside the real agents, against a mock model. It needs Linux, Node.js and tmux.
test-clients: .venv/test
	.ci/install-clients
	$(BIN)/python -m pytest tests/clients $(ARGS)

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/python docs/generate.py --check

format: .venv/lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: .venv/product
	$(BIN)/python docs/generate.py

bench: .venv/test
	$(BIN)/python tests/bench/run.py $(ARGS)

.venv/product: pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('TokenOps needs Python 3.11 or newer: make PYTHON=python3.11')"
	@echo "Installing TokenOps into .venv" >&2
	@$(PYTHON) -m venv .venv && $(PIP) --editable . >&2 && touch $@

.venv/test .venv/lint: .venv/product
	@$(PIP) --editable ".[$(@F)]" && touch $@

.venv/lint: .venv/test
