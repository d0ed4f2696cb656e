PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# CuPy comes in one build for each major version of CUDA; the driver says which fits.
CUDA := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: *\(1[23]\)\..*/cuda\1/p')
COMMA := ,

.PHONY: demo test lint clean

demo: $(VENV)/installed
	mkdir -p build
	$(BIN)/cl2cuda samples/zbuffer.cl -o build/zbuffer.cu
	$(BIN)/cl2cuda run samples/zbuffer.cl

test: $(VENV)/installed-test
	$(BIN)/pytest -q -n auto -m "not slow"

lint: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

clean:
	rm -rf build dist $(VENV)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".$(if $(CUDA),[$(CUDA)])"
	touch $@

$(VENV)/installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[test$(COMMA)$(or $(CUDA),nvrtc)]"
	touch $@
