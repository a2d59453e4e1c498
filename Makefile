# Python 3.11 comes first: only it has a face detector that needs no download (docs/cropping.md).
PYTHON ?= $(shell for python in python3.11 python3 python3.13 python3.12 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
VENV := .venv
RUN := $(VENV)/bin/python
INSTALL := $(RUN) -m pip install --disable-pip-version-check --quiet --constraint constraints.txt
APPS := $(patsubst %/models.py,%,$(wildcard */models.py))
PYTEST := $(RUN) -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile
QUICK_TESTS = $(foreach slow,$(shell grep ^tests/ tests/slow.txt), \
	$(if $(findstring ::,$(slow)),--deselect,--ignore)=$(slow))
# Those that need a server, and those in which the database's own behaviour is at stake.
SERVER_TESTS = -m 'postgres or both' $(sort $(shell grep -rl --include 'test_*.py' mark.postgres tests) \
	$(shell grep -o '^tests/[^:]*' tests/on_both_databases.txt))

# Handed to the shell as typed, so that the path may hold spaces, quotes and dollar signs.
override PHOTOS := $(value PHOTOS)
export PHOTOS

.PHONY: help quickstart demo install dev models test test-all test-servers lint format constraints

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

quickstart: install ## Install, then crop and serve PHOTOS="a folder or zip", or a sample; PORT=8000
	@$(RUN) manage.py quickstart $(if $(PORT),--port $(PORT)) $${PHOTOS:+-- "$$PHOTOS"}

demo: install ## Install, then serve every kind of study, filled by simulated people; PORT=8000
	@$(RUN) manage.py demo $(if $(PORT),--port $(PORT))

install: $(VENV)/installed ## Install the `facetally` command in .venv/bin

dev: $(VENV)/installed-dev ## Install it with the tools for tests and checks

models: install ## Add torch and transformers, for GPUs and local models
	$(INSTALL) --editable '.[models]'

test: dev ## Run the quick tests on every core; TESTS=tests/corpus runs those instead
	@$(PYTEST) $(or $(TESTS),$(QUICK_TESTS))

test-all: dev ## Run every test, then test-servers
	$(PYTEST) $(TESTS)
	@$(MAKE) --no-print-directory test-servers TESTS=

test-servers: dev $(VENV)/tools ## Run the database's tests on PostgreSQL, Redis and S3
	FACETALLY_TEST_DATABASE=postgres $(PYTEST) $(or $(TESTS),$(SERVER_TESTS))

lint: dev ## Check style and types, and that no migration is missing
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	$(RUN) -m django makemigrations --check --dry-run --settings tests.settings $(APPS)

format: dev ## Sort imports and format the code
	$(RUN) -m ruff check --select I --fix .
	$(RUN) -m ruff format .

constraints: dev ## Pin new dependencies for every platform; UPGRADE=1 renews all pins
	$(INSTALL) uv
	$(RUN) -m uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command 'make constraints' $(if $(UPGRADE),--upgrade) \
		--output-file constraints.txt

$(VENV)/created:
	@test -n "$(PYTHON)" || { echo "Facetally needs Python 3.11 or newer on the PATH." >&2; exit 1; }
	"$(PYTHON)" -m venv $(VENV)
	@touch $@

$(VENV)/tools: | $(VENV)/created
	@command -v micromamba >/dev/null || { echo "These tests need micromamba on the PATH." >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(abspath $@)" --channel conda-forge seaweedfs docker-compose

$(VENV)/installed: $(VENV)/created pyproject.toml constraints.txt
	@echo "Installing Facetally in $(VENV). The first time takes a few minutes."
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/installed-dev: $(VENV)/created pyproject.toml constraints.txt
	@echo "Installing Facetally and its test tools in $(VENV). The first time takes a few minutes."
	@$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/installed
