PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
BIN := $(VENV)/bin

# Slow checks, each a script in tests/system. docs/development.md says what each needs.
SCRIPTS := broker-restarts crossings home-assistant installed limits twenty-daemons

.PHONY: demo test lint accuracy bench bench-console bench-latency bench-scaling bench-slow-board soak \
	test-boards test-portability test-service $(SCRIPTS:%=test-%)

demo: $(VENV)/.run
	$(BIN)/edged demo $(if $(SOURCE),--source "$(SOURCE)")

test: $(VENV)/.test
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/shellcheck .ci/run deploy/*.sh tests/system/*.sh

$(SCRIPTS:%=test-%): test-%: $(VENV)/.test
	$(BIN)/python -m tests.system.$(subst -,_,$*)

soak: $(VENV)/.test
	$(BIN)/python -m tests.system.soak

test-service: $(VENV)/.test
	$(BIN)/pytest -x -v tests/system/service.py

test-boards: $(VENV)/.test
	$(BIN)/pytest -x -v tests/system/fleet.py

test-portability: $(VENV)/.test
	$(BIN)/pytest -v tests/system/portability.py

bench: $(VENV)/.test $(PEERS)/.ready
	$(BIN)/python -m benchmarks.speed --peers $(PEERS)/bin/python $(ARGS)

accuracy: $(VENV)/.test $(PEERS)/.ready
	$(BIN)/python -m benchmarks.face_accuracy --peers $(PEERS)/bin/python
	$(BIN)/python -m tests.system.kgbd "$(EDGED_DATA)"
	$(BIN)/python -m tests.system.kth "$(EDGED_DATA)"

bench-console bench-latency bench-scaling bench-slow-board: bench-%: $(VENV)/.test
	$(BIN)/python -m benchmarks.$(subst -,_,$*) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(PEERS)/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	$(PEERS)/bin/python -m pip install --quiet --no-deps face_recognition==1.3.0
	touch $@
