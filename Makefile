PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt

.PHONY: demo test lint kernels signatures wheel bench constraints

demo: .venv/product
	$(BIN)/wordkiln demo $(if $(CORPUS),"$(CORPUS)") $(ARGS)

# The tests start many processes. Where Python is told to keep no bytecode, each would compile it.
# xdist's own order would leave the files with one long test for the end.
test: .venv/fasttext
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Otherwise both of the tests' workers would begin by compiling these.
kernels: .venv/tools
	PYTHONDONTWRITEBYTECODE= $(BIN)/wordkiln compile

signatures: .venv/tools
	$(BIN)/python -m tests.jit.rehearsals wordkiln/jit/signatures.jsonl

wheel: .venv/tools
	rm -rf wordkiln/jit/compiled
	$(BIN)/wordkiln compile --ship
	$(BIN)/python -m build --wheel --no-isolation
	rm -r wordkiln/jit/compiled

bench: .venv/fasttext .venv/torch/ready .venv/bertopic/ready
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
	echo fasttext | $(INSTALL) --excludes /dev/stdin -e '.[dev]'
	touch $@ .venv/product

# It is built from C++, which the linters need not wait for. Python's own flags would add -g.
.venv/fasttext: .venv/tools
	CXXFLAGS="-O3 -DNDEBUG" $(INSTALL) fasttext
	touch $@

# Only a benchmark's peer needs torch, so it has an environment of its own that the tests never make.
.venv/torch/ready: | .venv/tools
	$(PYTHON) -m venv .venv/torch
	$(BIN)/uv pip install -q --python .venv/torch/bin/python sentence-transformers==6.3.0
	touch $@

# BERTopic is given its vectors, and so needs no torch. It has a Numba of its own.
.venv/bertopic/ready: | .venv/tools
	$(PYTHON) -m venv .venv/bertopic
	echo sentence-transformers | $(BIN)/uv pip install -q --python .venv/bertopic/bin/python \
		--excludes /dev/stdin bertopic==0.17.4 pyyaml
	touch $@
