PYTHON ?= python3
UV_VERSION := 0.14.0
UV := .tools/bin/uv
BIN := .venv/bin
INSTALLED := .venv/.installed
# Idle threads sleep at once, since a thread that spins holds up the other process's tests.
PYTEST := OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 \
	$(BIN)/pytest -q --numprocesses=2 --dist=loadgroup $(PYTEST_ARGS)

# Tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-all soak lint install peers

demo: $(INSTALLED)
	$(BIN)/wardrank demo

test: $(INSTALLED)
	$(PYTEST) -m "not slow and not soak"

test-slow: $(INSTALLED)
	$(PYTEST) -m "slow and not soak"

test-all: $(INSTALLED)
	$(PYTEST)

soak: $(INSTALLED)
	$(BIN)/pytest -q -m soak --timeout 7200

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

peers: $(INSTALLED)
	$(UV) sync --frozen --inexact --group peers

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv==$(UV_VERSION)

$(INSTALLED): pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode --python .tools/bin/python
	touch $@
