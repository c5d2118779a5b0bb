# `make run`, `make test` and `make bench` each set up all that they need, in .venv.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TORCH := $(shell grep '^torch==' requirements.txt)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# $(call need,CHECK,PACKAGE) installs a Debian package unless CHECK finds it.
define need
	@($(1)) >/dev/null 2>&1 || { \
		command -v apt-get >/dev/null || { echo "Install $(2), then try again." >&2; exit 1; }; \
		echo "Installing $(2)."; \
		$(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $(2); }
endef

.PHONY: run test quick lint bench compiled test-tools chromium nginx pgbouncer

run: .venv/.installed
	$(BIN)/lightkeeper demo $(ARGS)

# A third worker uses the time in which the others wait for a browser or a server.
test: lint test-tools compiled
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

quick: compiled
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not (browser or postgres or model)' $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: test-tools compiled
	@test -n "$(DATA)" || { echo "Name the data folder: make bench DATA=path" >&2; exit 1; }
	@$(BIN)/python -m benchmarks $(DATA) $(ARGS)

# Where Python is told to keep no bytecode, each process that is started would compile it all again.
compiled: .venv/.installed-dev
	@$(BIN)/python -m compileall -q classifiers core dashboard db lightkeeper.py tests/support

test-tools: .venv/.installed-dev
	$(call need,command -v initdb || ls /usr/lib/postgresql/*/bin/initdb,postgresql)
	@PATH="$$PATH:/usr/sbin" command -v nginx >/dev/null || $(MAKE) nginx
	@PATH="$$PATH:/usr/sbin" command -v pgbouncer >/dev/null || $(MAKE) pgbouncer
	@if command -v chromium >/dev/null; then :; \
	elif grep -qx ID=debian /etc/os-release 2>/dev/null; then $(MAKE) chromium; \
	else $(BIN)/playwright install --with-deps chromium; fi

chromium:
	$(call need,command -v chromium,chromium)

# The tests run their own. Debian's packages would each leave a service listening.
nginx pgbouncer:
	$(call need,false,$@)
	-@$(SUDO) systemctl disable --now $@ 2>/dev/null || $(SUDO) service $@ stop >/dev/null 2>&1

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "Lightkeeper needs Python 3.11 or later: make run PYTHON=python3.12" >&2; exit 1; }
	$(call need,$(PYTHON) -c 'import ensurepip',python3-venv)
	$(PYTHON) -m venv .venv

# On Linux, PyPI's torch brings gigabytes of CUDA. Without a GPU, take the CPU build: from
# wherever pip is set to look, or else from PyTorch's own index.
.venv/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Lightkeeper into .venv. The first time takes a few minutes."
ifeq ($(shell uname),Linux)
	$(call need,PATH="$$PATH:/sbin" ldconfig -p | grep libgomp,libgomp1)
	@nvidia-smi >/dev/null 2>&1 || $(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(PIP) --no-deps '$(TORCH)' --index-url https://download.pytorch.org/whl/cpu
endif
	$(PIP) --constraint requirements.txt --editable '.[research]'
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP) --constraint requirements.txt --editable '.[research,dev]'
	@touch $@
