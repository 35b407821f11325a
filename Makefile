# Every target sets up what it needs in a local virtual environment. `make help` lists them.

PYTHON ?= python3
VENV ?= .venv
PROFILE ?= paper

BIN := $(VENV)/bin
LMTL := $(BIN)/lmtl
SPECS := $(sort $(filter-out experiments/specs/_%,$(wildcard experiments/specs/*.toml)))
EXPERIMENTS := $(SPECS:experiments/specs/%.toml=%)
BUILD_INPUTS := pyproject.toml setup.py \
	$(wildcard $(foreach in,lmtl/scaling lmtl/learners/* lmtl/learners/*/*,$(addprefix $(in)/,*.pyx *.pxd *.pxi *.h)))

# An experiment with one profile only runs under that one, and `all` takes it with that profile.
profile = $(or $(shell sed -n 's/^only_profile = "\(.*\)"/\1/p' experiments/specs/$(1).toml),$(PROFILE))
ALL = $(foreach name,$(EXPERIMENTS),$(if $(filter $(PROFILE),$(call profile,$(name))),$(name)))
run_folder = runs/$(1)$(addprefix -,$(filter-out paper,$(call profile,$(1))))
run = $(LMTL) run $(1) --profile $(call profile,$(1)) --out $(call run_folder,$(1))
extra = $$($(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb")) \
	["project"]["optional-dependencies"]["$(1)"])')

.PHONY: help install demo test lint all check-results bench bench-auto $(EXPERIMENTS)
# Each run uses every core already.
.NOTPARALLEL:

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 17
	@echo
	@echo "One experiment, into results/ (PROFILE=paper, inferred or best):"
	@grep -m 1 '^title' $(SPECS) | sed -E 's|.*/(.*)\.toml:title = "[^:]*: (.*)"|\1\t\2|' | expand -t 17

install: $(VENV)/.installed ## Install lmtl into .venv

demo: install ## Run Table 4.1 and the digits data, with no download
	$(LMTL) run table-4.1
	$(LMTL) run --dataset digits --train-size 100 --splits 5 \
		--learner trivial --learner independent --learner mtlf --learner mtlc0 --learner lilelopam

test: $(VENV)/.installed-dev ## Run the tests; with LMTL_MIRROR set, on the real data too
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto

lint: $(VENV)/.installed-dev ## Run ruff, cython-lint and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter %.pyx %.pxd %.pxi,$(BUILD_INPUTS))
	$(BIN)/mypy

all: install ## Reproduce every table and figure, into results/
	@$(foreach name,$(ALL),$(call run,$(name)) &&) true
	@$(LMTL) publish $(foreach name,$(ALL),$(call run_folder,$(name)))

$(EXPERIMENTS): install
	$(call run,$@)
	$(LMTL) publish $(call run_folder,$@)

check-results: install ## Run five splits of every table again, and compare with results/
	$(LMTL) check

bench: $(VENV)/.installed-bench $(VENV)/vowpal/.installed $(VENV)/proximal/.installed ## Time lmtl and its peers side by side
	$(BIN)/python -m benchmarks

bench-auto: install $(VENV)/boosters/.installed ## Compare auto with CatBoost, LightGBM and GPBoost
	$(BIN)/python -m benchmarks.grouped

# CatBoost and Vowpal Wabbit have no wheels for Python 3.15.
$(VENV)/boosters/.installed: | $(BIN)/python
	python3.14 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet catboost gpboost lightgbm pandas scikit-learn
	@touch $@

$(VENV)/vowpal/.installed: | $(BIN)/python
	python3.14 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet vowpalwabbit
	@touch $@

# skglm needs an older NumPy.
$(VENV)/proximal/.installed: | $(BIN)/python
	python3.14 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet skglm copt
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# An extra's packages alone: `pip install .[extra]` would compile everything again.
$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet $(call extra,$*)
	@touch $@
