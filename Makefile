# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

# Bytecode is written on first use, since most of what pip installs is never imported. The tests
# and the benchmarks start hundreds of Pythons, which should not each parse the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-quick test-bounds lint docs bench stress test-trainers test-install test-windows test-browsers

help:
	@echo "make demo    train a policy for two minutes, then evaluate it"
	@echo "make test    run the tests"
	@echo "make test-quick      run those of the game, the envs and the agents, in under a minute"
	@echo "make test-bounds     run every kernel with bounds checks"
	@echo "make lint    check style, types and the direction of imports"
	@echo "make docs    build the manual as a site, in site/"
	@echo "make bench   measure speed against other environments, and against release 0.2"
	@echo "make test-trainers   test TorchRL, Tianshou, TRL, Inspect and OpenSpiel, in $(VENV)-trainers"
	@echo "make test-install    install into fresh environments, and test those"
	@echo "make test-windows    test on a Windows Python under Wine, in $(VENV)-windows"
	@echo "make test-browsers   test the table in Firefox and WebKit, in $(VENV)-browsers"
	@echo "make stress          check 100 million moves, fuzz for an hour, kill runs, share agents and folders"

demo: $(VENV)/.has-train
	$(BIN)/python train.py --minutes 2 --out $(DEMO)
	$(BIN)/python evaluate.py $(DEMO)/policy.safetensors random
	$(BIN)/python evaluate.py $(DEMO)/policy.safetensors greedy
	$(BIN)/python evaluate.py $(DEMO)/policy.safetensors planner

test: $(VENV)/.has-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(PYTEST_ARGS)

# What is left is the game, the envs and the agents.
SLOW_TESTS := arena bots cli export kernels learning play releases solitaire study web \
	test_docs.py test_examples.py test_packaging.py test_samples.py test_statistics.py test_aggregates.py

test-quick:
	$(MAKE) test PYTEST_ARGS="$(addprefix --ignore=tests/,$(SLOW_TESTS)) $(PYTEST_ARGS)"

test-bounds: $(VENV)/.has-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -m bounds tests/kernels/test_bounds.py

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/.has-dev
	$(BIN)/python -m mkdocs build --strict

bench: $(VENV)/.has-bench $(VENV)-0.2/source
	$(BIN)/python -m benchmarks.run --release $(VENV)-0.2 $(BENCH_ARGS)

# Release 0.2 is a peer too, with its own environment and its own benchmarks.
$(VENV)-0.2/source: | $(BIN)/python
	$(BIN)/python -m venv --clear $(@D)
	git archive --prefix=draft/ 5b331a7 | tar -x -C $(@D)
	$(@D)/bin/python -m pip install --quiet -c $(@D)/draft/constraints.txt "$(@D)/draft[bench,train]"
	mv $(@D)/draft $@

test-install: $(VENV)/.has-dev
	$(BIN)/python -m pytest -m install tests/test_install.py $(PYTEST_ARGS)

WINDOWS_TESTS := $(addprefix tests/,envs solo players bots play arena cli formats learning releases)

test-windows: | $(BIN)/python
	PYTHON=$(BIN)/python tests/windows.sh $(VENV)-windows $(WINDOWS_TESTS) $(PYTEST_ARGS)

# Tianshou needs an older pandas and filelock than we pin, so these get an environment of their own.
test-trainers: | $(BIN)/python
	$(BIN)/python -m venv $(VENV)-trainers
	grep -Ev '^(pandas|filelock)==' constraints.txt > $(VENV)-trainers/constraints.txt
	$(VENV)-trainers/bin/python -m pip install --quiet -c $(VENV)-trainers/constraints.txt \
		-r examples/requirements.txt --editable ".[train,openspiel]" pytest pytest-timeout
	$(VENV)-trainers/bin/python -m pytest -m trainers tests/test_examples.py tests/test_openspiel.py

# WebKit has no headless mode, so the tests get a display of their own.
test-browsers: | $(BIN)/python
	$(BIN)/python -m venv $(VENV)-browsers
	$(VENV)-browsers/bin/python -m pip install --quiet -c constraints.txt --editable ".[web]" \
		pytest pytest-timeout selenium
	xvfb-run --auto-servernum $(VENV)-browsers/bin/python -m pytest -m browsers \
		tests/web/test_web_other_browsers.py $(PYTEST_ARGS)

stress: $(VENV)/.has-train
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m benchmarks.stress.invariants
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m benchmarks.stress.fuzz
	$(BIN)/python -m benchmarks.stress.kills
	$(BIN)/python -m benchmarks.stress.sharing

EXTRAS_train := train
EXTRAS_bench := bench,train

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing cubist-env[$(EXTRAS_$*)] into $(VENV)"
	$(INSTALL) ".[$(EXTRAS_$*)]"
	@touch $@

$(VENV)/.has-base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

# The kernels compile on one core while the large extras install on another.
$(VENV)/.has-dev: $(VENV)/.has-base
	LOKY_MAX_CPU_COUNT=1 $(BIN)/cubist compile & $(INSTALL) ".[dev,train,web,cluster,export,llm]" && wait $$!
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11))" || \
		{ echo "Cubist needs Python 3.11 or later: try make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv $(VENV)
