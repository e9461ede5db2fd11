PYTHON ?= python3
BIN := .venv/bin
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
ARM := $(foreach glibc,2014 _2_17 _2_24 _2_26 _2_27 _2_28,--platform manylinux$(glibc)_aarch64)

# With no GPU, PyTorch's CPU build goes in first, since the usual one brings gigabytes of CUDA
# libraries. pip's own sources are tried before PyTorch's, for a plant that has a mirror.
cpu_torch = command -v nvidia-smi >/dev/null || { \
	torch="$$(grep '^torch==' $(2))+cpu"; \
	$(1)/bin/pip install -q --no-deps "$$torch" 2>/dev/null || \
	$(1)/bin/pip install --no-deps --index-url $(TORCH_INDEX) "$$torch"; }

.PHONY: install demo test lint lock wheel

install: .venv/.installed

demo: install
	$(BIN)/feedmon demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The newest versions that pyproject.toml and constraints.txt allow, without torch's build tag.
# It fails if one of them has no wheel for 64-bit Arm.
lock:
	$(PYTHON) -m venv --clear .venv-lock
	$(call cpu_torch,.venv-lock,constraints.txt)
	.venv-lock/bin/pip install -q -c constraints.txt -e '.[test]'
	(echo '# Written by `make lock`. Install with: pip install -c requirements.lock .'; \
	 .venv-lock/bin/pip list --format freeze --exclude-editable --exclude pip | sed 's/+.*//') \
	 > requirements.lock
	.venv-lock/bin/pip install -q --dry-run --ignore-installed --no-deps --only-binary :all: \
	 $(ARM) --target .venv-lock/arm -r requirements.lock
	rm -r .venv-lock

# Builds dist/*.whl, installs it with only what it asks for, and runs it away from the checkout.
wheel:
	rm -rf build dist
	$(PYTHON) -m venv --clear .venv-wheel
	.venv-wheel/bin/pip wheel -q --no-deps --wheel-dir dist .
	$(call cpu_torch,.venv-wheel,requirements.lock)
	.venv-wheel/bin/pip install -q -c requirements.lock dist/*.whl
	.ci/try-wheel .venv-wheel
	rm -r .venv-wheel build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(call cpu_torch,.venv,requirements.lock)
	$(BIN)/pip install -c requirements.lock -e .
	touch $@

.venv/.installed-test: pyproject.toml requirements.lock | $(BIN)/pip
	$(call cpu_torch,.venv,requirements.lock)
	$(BIN)/pip install -c requirements.lock -e '.[test]'
	touch $@ .venv/.installed
