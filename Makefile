PYTHON ?= python3
VENV := $(CURDIR)/.venv
R_ENV := $(CURDIR)/.r-env
BIN := $(VENV)/bin
VERSION := $(shell sed -n 's/^Version: //p' r-wrapper/DESCRIPTION)
VIGNETTES := $(filter-out %/render.py %/support.py,$(wildcard vignettes/*.py vignettes/*.Rmd))

export PATH := $(BIN):$(R_ENV)/bin:$(PATH)
export R_HOME := $(R_ENV)/lib/R
export R_LIBS := $(CURDIR)/build/omicferry.Rcheck
export RETICULATE_PYTHON := $(BIN)/python
export RPY2_CFFI_MODE := ABI
export LC_ALL := C.UTF-8

# rpy2 loads conda-forge's R into a Python that would otherwise have the system's older C++ library.
PRELOAD = $(addprefix LD_PRELOAD=,$(wildcard $(R_ENV)/lib/libstdc++.so.6))

.PHONY: test demo lint test-r test-python test-pandas-3 r-docs vignettes

test: lint test-r test-python test-pandas-3

demo:
	test -x $(BIN)/omicferry || { $(PYTHON) -m venv $(VENV) && $(BIN)/python -m pip install --quiet --editable ".[all]"; }
	$(BIN)/omicferry demo --overwrite

$(VENV)/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(R_ENV)/.installed: tools/create_r_env.py $(VENV)/.installed
	$(BIN)/python tools/create_r_env.py $(R_ENV)
	$(BIN)/python -m pip install --quiet --editable ".[r]"
	touch $@

lint: $(R_ENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(R_ENV)/bin/Rscript tools/lint.R

# The check also installs the package into R_LIBS, where the shared tests find it.
test-r: $(R_ENV)/.installed
	mkdir -p build/src/contrib && touch build/src/contrib/PACKAGES
	echo 'options(repos = c(CRAN = "file://$(CURDIR)/build"))' > build/offline.R
	cd build && R_LIBS= $(R_ENV)/bin/R CMD build ../r-wrapper
	cd build && R_LIBS= R_PROFILE_USER=$(CURDIR)/build/offline.R $(R_ENV)/bin/R CMD check --no-manual omicferry_$(VERSION).tar.gz
	! grep -E '^Status:.*(ERROR|WARNING)' build/omicferry.Rcheck/00check.log

# Compile the kernels once for all the tests' processes. The R package's copy of the core has a cache of its own.
test-python: $(VENV)/.installed
	$(BIN)/python tools/compile_kernels.py
	PYTHONPATH=$(R_LIBS)/omicferry/python $(BIN)/python tools/compile_kernels.py
	$(PRELOAD) $(BIN)/pytest --numprocesses 2 --dist loadgroup

# On Python 3.11 anndata holds pandas at 2, while a core install gets 3. These tests lean on pandas most.
test-pandas-3: $(VENV)/.installed
	test -d build/pandas-3 || $(BIN)/python -m pip install --quiet --no-deps --target build/pandas-3 "pandas>=3"
	PYTHONPATH=$(CURDIR)/build/pandas-3 $(BIN)/pytest --numprocesses 2 -k "not demo" \
		python/tests/test_compare.py python/tests/test_inputs.py python/tests/test_joins.py \
		python/tests/test_layouts.py python/tests/test_outcomes.py python/tests/test_report.py

r-docs: $(R_ENV)/.installed
	$(R_ENV)/bin/Rscript -e 'roxygen2::roxygenise("r-wrapper")'

# About 15 CPU minutes. Finished runs are kept in vignettes/.cache, by their method's version.
vignettes: test-r
	VIGNETTE_MODE=full $(BIN)/python vignettes/render.py vignettes/rendered $(VIGNETTES)
	$(R_ENV)/bin/Rscript tools/build_r_vignettes.R
