PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench constraints

demo: .venv/product
	$(BIN)/wordkiln demo $(if $(CORPUS),"$(CORPUS)") $(ARGS)

# The tests start many processes. Where Python is told to keep no bytecode, each would compile it.
# xdist's own order would leave the files with one long test for the end.
test: .venv/tools
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools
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

# pip takes minutes to resolve this many packages.
.venv/tools: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt uv
	$(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@ .venv/product
