PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
CORPUS ?=
# Emptied, as some shells export GROUP. Give them as arguments: make select LABEL=verdict
TEXT :=
LABEL :=
LABELS :=
POSITIVE :=
IGNORE :=
GROUP :=
ENCODING :=
CONFIG :=
SET :=
BIN := $(CURDIR)/.venv/bin

export PATH := $(BIN):$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true

.PHONY: install select test lint benchmarks lock

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml .python-version
	test -x .venv/bin/python$(PYTHON_VERSION) || $(PYTHON) -m venv --clear .venv
	.venv/bin/python -m pip install --quiet -c requirements.txt -e ".[test]"
	touch $@

# MLflow would otherwise take an older ./mlruns folder for the store, and refuse it.
select: export MLFLOW_TRACKING_URI ?= sqlite:///mlflow.db
select: install
	.venv/bin/python -m aggrexp.tracking
	.venv/bin/mlflow run . -e select --env-manager local \
		$(if $(MLFLOW_EXPERIMENT_ID)$(MLFLOW_EXPERIMENT_NAME),,--experiment-name aggrexp) \
		-P corpus="$(CORPUS)" -P config="$(CONFIG)" -P set="$(SET)" -P text="$(TEXT)" \
		-P label="$(LABEL)" -P positive="$(POSITIVE)" -P ignore="$(IGNORE)" \
		-P group="$(GROUP)" -P labels="$(LABELS)" -P encoding="$(ENCODING)"
	@echo "To put the aggrexp command on your PATH:  . .venv/bin/activate"

test: install
	.venv/bin/python -m pytest -n 2 --dist loadfile

# This and the benchmarks need the extras: pip install -c requirements.txt -e ".[neural,dask,dev]"
lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

benchmarks: install
	.venv/bin/python -m benchmarks

# Needs uv.
lock:
	uv pip compile pyproject.toml --universal --python-version $(PYTHON_VERSION) --no-header \
		--no-annotate --quiet -o requirements.txt
