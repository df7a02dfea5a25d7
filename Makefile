# Every target sets up what it needs. You need Python 3.11 or later and Rust.
PYTHON ?= python3
QUARTO_VERSION := 1.9

# Paths in rules are relative, so that the project's own path may hold spaces.
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
RUST := Cargo.toml Cargo.lock $(shell find rust-core pyext -name '*.rs' -o -name Cargo.toml)
RENDER := MIXLASSO_CACHE="$${MIXLASSO_CACHE:-.mixlasso_cache}" $(BIN)/mixlasso report --overwrite

export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
unexport CONDA_PREFIX PYTHONPATH

.PHONY: report test lint bench publish setup pins clean
.DELETE_ON_ERROR:

report: setup ## _output/report.html and _output/report.pdf
	$(RENDER)

test: lint $(BIN)/quarto ## every check and every test
	cargo test --quiet --locked -p mixlasso-core
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: .venv/dev-tools ## style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m mypy.stubtest --concise mixlasso._core
	cargo fmt --check
	cargo clippy --quiet --locked --all-targets -- -D warnings

bench: setup ## the benchmarks; pass options as BENCH="..."
	$(BIN)/python -m benchmarks $(BENCH)

publish: setup ## refresh the two PDFs and the README's figure, from ENB2012
	for lang in id en; do \
	  $(RENDER) studies/energy.toml --lang $$lang --to pdf -o _output/$$lang && \
	  cp _output/$$lang/report.pdf docs/report-$$lang.pdf || exit; \
	done
	cp _output/en/figures/holdout.png docs/holdout.png

setup: .venv/mixlasso $(BIN)/quarto ## .venv with the package, its extension and Quarto

pins: .venv/dev-tools ## record the installed versions in constraints.txt
	$(BIN)/python -m pip freeze --exclude mixlasso --exclude quarto-cli > constraints.txt

clean: ## forget outputs and cached results
	rm -rf _output .quarto .mixlasso_cache

.venv/maturin: constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) maturin
	touch $@

.venv/mixlasso: .venv/maturin pyproject.toml $(RUST)
	@echo "Installing the dependencies and compiling the extension (minutes, the first time)"
	$(PIP) --no-build-isolation --editable .
	touch $@

.venv/dev-tools: .venv/mixlasso
	$(PIP) --no-build-isolation --editable '.[dev]'
	touch $@

# A recent Quarto on PATH; else conda-forge's, which needs its environment active and a prefix
# without spaces; else PyPI's, which downloads Quarto from GitHub.
$(BIN)/quarto: | .venv/maturin
	@set -e; \
	prefix="$${XDG_CACHE_HOME:-$$HOME/.cache}/mixlasso/quarto"; \
	conda=$$(command -v micromamba || command -v conda || true); \
	case "$$prefix" in *" "*) conda=;; esac; \
	found=$$(quarto --version 2>/dev/null || echo 0); \
	if printf '%s\n' $(QUARTO_VERSION) "$$found" | sort -C -t. -k1,1n -k2,2n; then \
	  run="'$$(command -v quarto)'"; \
	elif [ -n "$$conda" ]; then \
	  echo "Using conda-forge's Quarto in $$prefix"; \
	  [ -x "$$prefix/bin/quarto" ] || "$$conda" create --yes --quiet --prefix "$$prefix" \
	    --override-channels -c conda-forge 'quarto=$(QUARTO_VERSION)'; \
	  case "$$conda" in */conda) live=--no-capture-output;; *) live=;; esac; \
	  run="'$$conda' run $$live -p '$$prefix' quarto"; \
	else \
	  exec $(PIP) 'quarto-cli>=$(QUARTO_VERSION)'; \
	fi; \
	printf '#!/bin/sh\nexport QUARTO_PYTHON="$${QUARTO_PYTHON:-%s}"\nexec %s "$$@"\n' \
	  '$$(cd "$$(dirname "$$0")" && pwd)/python' "$$run" > $@; \
	chmod +x $@
