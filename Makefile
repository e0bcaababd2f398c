PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: test lint test-python

test: lint test-python

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# Numba does not notice when a kernel's callee in another file changes.
$(VENV)/.kernels: $(VENV)/.installed $(shell grep -rl '^@kernel' python/omicferry --include '*.py')
	find python -name '*.nb[ci]' -delete
	$(BIN)/python -c "import omicferry as of; d = of.simulate.regression(); of.TransPtLR('target').fit(d.X, d.y, sample_domain=d.sample_domain)"
	touch $@

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-python: $(VENV)/.kernels
	$(BIN)/pytest --numprocesses 2 --dist loadgroup
