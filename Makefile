PYTHON ?= python3
UV_VERSION := 0.14.0
UV := .tools/bin/uv
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test soak lint install peers

demo: $(INSTALLED)
	$(BIN)/wardrank demo

test: $(INSTALLED)
	$(BIN)/pytest -q $(PYTEST_ARGS)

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
