# Each target first installs what a fresh Debian 12 lacks. CMake alone builds Wick anywhere else.
WICK_CACHE ?= $(HOME)/.cache/wick
export WICK_CACHE
VENV := $(abspath $(WICK_CACHE))/venv
PYTHON := $(VENV)/bin/python
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

RELEASE := build/release
CONFIGURE := cmake -S . -B $(RELEASE) -G Ninja -DCMAKE_BUILD_TYPE=Release
CTEST := ctest --parallel $(JOBS) --output-on-failure --no-tests=error --timeout 600 --test-dir
PYTEST := OMP_NUM_THREADS=1 $(PYTHON) -m pytest tests --ignore tests/targets --numprocesses $(JOBS) \
  --dist loadfile
SEEDS := build/seeds

RUN_PACKAGES := gcc libc6-dev cmake ninja-build libpng-dev libjpeg-dev libjansson-dev \
  libpcre2-dev libutf8proc-dev libminizip-dev libsndfile1-dev libsamplerate0-dev libmicrohttpd-dev \
  glslang-tools libvulkan-dev
PYTHON_PACKAGES := python3 python3-dev python3-venv
CHECK_PACKAGES := git python3 clang-format clang-tidy libcmocka-dev mesa-vulkan-drivers
TEST_PACKAGES := $(CHECK_PACKAGES) g++ ccache pkg-config strace iproute2 espeak-ng \
  vulkan-validationlayers default-jdk-headless junit4

# The tests build the library many times over, so they keep what is compiled, whatever the checkout.
TESTING := test test-c test-emulator test-sanitize test-python test-fuzz test-targets fuzz fuzzers \
  coverage lint configure release
$(TESTING): export CMAKE_C_COMPILER_LAUNCHER := ccache
$(TESTING): export CMAKE_CXX_COMPILER_LAUNCHER := ccache
export CCACHE_DIR ?= $(abspath $(WICK_CACHE))/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true

C_FILES = $(shell find include src cli python ports tests examples -name '*.[ch]' -o -name '*.inc')
C_FILES += $(shell find bench ports tests -name '*.cpp')
TIDY_FILES = $(filter-out tests/targets/xtensa/%,$(filter %.c ports/executorch/%.cpp,$(C_FILES)))

# The files that differ from where this branch left BASE, committed or not.
BASE ?= main
CHANGED_FILES = $(shell git diff --name-only --merge-base $(BASE); git ls-files --others --exclude-standard)

.PHONY: run check test test-c test-emulator test-sanitize test-python lint bench conformance \
  operator-table test-fuzz fuzz fuzzers coverage growth test-targets amalgamation wheel venv tools \
  check-tools configure release
.NOTPARALLEL:

run:
	@scripts/apt_install.sh $(RUN_PACKAGES)
	$(CONFIGURE)
	cmake --build $(RELEASE) --parallel $(JOBS) --target wick
	$(RELEASE)/cli/wick run examples/digits/digits.pte examples/digits/seven.png \
	  --labels examples/digits/labels.txt --top 3

# The quick round for C: no PyTorch, and clang-tidy only on changed files. `make test` does the rest.
check: check-tools
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	python3 scripts/check_includes.py
	cmake --preset check
	cmake --build build/check --parallel $(JOBS)
	$(CTEST) build/check
	python3 scripts/clang_tidy.py build/check $(WICK_CACHE)/clang-tidy \
	  $(filter-out python/% ports/android/%,$(filter $(CHANGED_FILES),$(TIDY_FILES)))

test: lint test-c test-emulator test-sanitize test-python test-fuzz

test-c: release
	$(CTEST) $(RELEASE)

test-emulator: release
	tests/emulator/run.sh $(RELEASE)

test-sanitize: tools
	cmake --preset sanitize
	cmake --build build/sanitize --parallel $(JOBS)
	$(CTEST) build/sanitize
	cmake --preset threads
	cmake --build build/threads --parallel $(JOBS) --target base_pool runtime_threads
	$(CTEST) build/threads --tests-regex '^(base_pool|runtime_threads)$$'

test-python: release
	WICK_BUILD=$(RELEASE) $(PYTEST) --seeds $(SEEDS) $(ARGS)

test-fuzz: fuzzers
	PYTHONPATH=tests/support $(PYTHON) tests/fuzz/run.py build/fuzz $(SEEDS)

# ARGS="--only program --minutes 120" picks fuzzers and their time.
fuzz: fuzzers
	PYTHONPATH=tests/support $(PYTHON) tests/fuzz/run.py build/fuzz $(SEEDS) --minutes 30 $(ARGS)

fuzzers: tools venv
	@scripts/apt_install.sh clang libclang-rt-dev llvm
	@test -d $(SEEDS) || $(MAKE) test-python ARGS=
	cmake --preset fuzz
	cmake --build build/fuzz --parallel $(JOBS)

# Tests that make writes fail would damage the counters' files, and one links without them.
coverage: tools venv
	@scripts/apt_install.sh gcovr
	cmake --preset coverage -DPython_EXECUTABLE=$(PYTHON)
	cmake --build build/coverage --parallel $(JOBS)
	find build/coverage -name '*.gcda' -delete
	$(CTEST) build/coverage
	WICK_BUILD=build/coverage $(PYTEST) --ignore tests/install \
	  -k 'not (system_call_failures or failed_write or full_disk or without_libraries)'
	gcovr build/coverage --gcov-ignore-parse-errors --filter src/ --exclude '.*avx512\.h' --sort-uncovered
	gcovr build/coverage --gcov-ignore-parse-errors --filter src/formats/ --branches

growth: release
	PYTHONPATH=tests/support $(PYTHON) tests/fuzz/measure_growth.py

# PARTS="arm wasm" picks tests/targets/test_arm*.py and test_wasm*.py. Each installs its own tools.
test-targets: release
	WICK_BUILD=$(RELEASE) OMP_NUM_THREADS=1 $(PYTHON) -m pytest \
	  $(or $(PARTS:%=tests/targets/test_%*.py),tests/targets) $(ARGS)

lint: configure
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) scripts/check_includes.py
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy --cache-dir $(WICK_CACHE)/mypy
	@echo clang-tidy; $(PYTHON) scripts/clang_tidy.py $(RELEASE) $(WICK_CACHE)/clang-tidy $(TIDY_FILES)

bench conformance: venv
	$(CONFIGURE) -DWICK_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON)
	cmake --build $(RELEASE) --parallel $(JOBS) --target wick wick_python
	WICK_BUILD=$(RELEASE) PYTHONPATH=$(RELEASE)/python $(PYTHON) -m $@ $(ARGS)

operator-table: release
	PYTHONPATH=$(RELEASE)/python $(PYTHON) -m conformance.table

amalgamation:
	@scripts/apt_install.sh python3
	python3 scripts/amalgamate.py build/amalgamation

wheel: venv
	scripts/make_wheel.sh $(VENV) dist

venv:
	@scripts/apt_install.sh $(RUN_PACKAGES) $(PYTHON_PACKAGES)
	@scripts/make_venv.sh $(VENV) requirements-dev.txt

check-tools:
	@scripts/apt_install.sh $(RUN_PACKAGES) $(CHECK_PACKAGES)

tools:
	@scripts/apt_install.sh $(RUN_PACKAGES) $(TEST_PACKAGES)

configure: tools venv
	cmake --preset release -DPython_EXECUTABLE=$(PYTHON)

release: configure
	cmake --build $(RELEASE) --parallel $(JOBS)
