PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PYTEST = $(BIN)/python -m pytest -q -n 3
# Set-up leaves the largest libraries to be compiled as they are imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-cluster test-as-user test-without-namespaces matrix bench lint

demo: $(VENV)/.demo
	@for program in sum.py overflow.cpp OffByOne.java invented.js missing.pl; do \
	  printf '\n$$ sandbox run examples/%s --tests examples/sum.json\n' $$program; \
	  $(BIN)/sandbox run examples/$$program --tests examples/sum.json; \
	  [ $$? -le 1 ] || exit 3; \
	done

test: $(VENV)/.test
	$(PYTEST) -m 'not slow'

test-slow: $(VENV)/.test
	$(PYTEST) -m slow

# The test starts Ray in a network namespace of its own, and skips where none can be made.
test-cluster: $(VENV)/.test
	$(BIN)/python -m pytest -q -m slow tests/cluster

test-as-user: test-without-namespaces
	$(BIN)/python tests/as_user.py $(PYTEST) tests/containment

# As an ordinary user in a default container.
test-without-namespaces: $(VENV)/.test
	$(BIN)/python tests/as_user.py --no-namespaces $(PYTEST) tests/conformance/test_cases.py tests/jail/test_modes.py

# The wheel beside conda-forge's Pythons and newest toolchains. It needs micromamba. ROWS chooses some.
matrix: $(VENV)/.test
	$(BIN)/python scripts/matrix.py $(ROWS)

# Run it while nothing else runs. bubblewrap and nsjail join the race where they are installed.
bench: $(VENV)/.test
	$(BIN)/pip install --quiet human-eval==1.0.3 pandas sandlock
	$(BIN)/pip install --quiet --no-deps evalplus==0.3.1
	$(BIN)/python -m pytest -q bench --benchmark-columns=median,iqr --ratios $(VENV)/ratios.json
	$(BIN)/python bench/workspaces.py
	$(BIN)/python bench/protocols.py --requests 1000
	$(BIN)/python bench/evalplus_race.py --ratios $(VENV)/ratios.json

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.demo: pyproject.toml scripts/setup.sh
	scripts/setup.sh demo $(PYTHON) $(VENV) .
	@touch $@

$(VENV)/.test: pyproject.toml scripts/setup.sh
	scripts/setup.sh test $(PYTHON) $(VENV) '.[all,dev]'
	@touch $@ $(VENV)/.demo
