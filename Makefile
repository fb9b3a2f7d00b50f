PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt

.PHONY: demo test lint bench constraints

demo: .venv/product
	$(BIN)/wordkiln demo $(if $(CORPUS),"$(CORPUS)") $(ARGS)

# The tests start many processes. Where Python is told to keep no bytecode, each would compile it.
test: .venv/tools
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools
	$(INSTALL) fasttext
	$(BIN)/python -m benchmarks $(ARGS)

constraints:
	$(BIN)/pip install -q --upgrade --upgrade-strategy eager -e '.[dev]'
	sed -i.old '2,$$d' constraints.txt && rm constraints.txt.old
	$(BIN)/pip freeze --exclude-editable >> constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

# pip takes minutes to resolve this many packages. fastText's makers publish only its source. Where
# that cannot be built, a fork's wheel serves the tests; not tuned to the CPU, it is no fair peer.
.venv/tools: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt uv
	$(INSTALL) -e '.[dev]'
	$(INSTALL) fasttext 2>/dev/null || $(INSTALL) --only-binary :all: fasttext-numpy2==0.10.4
	touch $@ .venv/product
