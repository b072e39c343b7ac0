# A thin front to CMakePresets.json. `make help` lists the targets.

CMAKE_ARGS ?=
ARGS ?=
PREFIX ?= /usr/local

# The path reaches the demo through the environment, so neither make nor the shell reads anything into it.
unexport IMAGE
demo: export TILEWAVE_DEMO_IMAGE := $(value IMAGE)
# The demo does not wait for kernels that only other computers would run, nor undo a build that has them.
demo: scope = $(if $(shell grep -s PORTABLE:BOOL=ON build/CMakeCache.txt),,-DTILEWAVE_PORTABLE=OFF)

test-gpu: export TILEWAVE_REQUIRE_GPU := 1

# Tests that fill a GPU's memory must have it to themselves.
ctest = ctest --parallel $(if $(wildcard /dev/nvidiactl),1,2) --preset $(1)
configure = cmake --preset $(1) $(scope) $(CMAKE_ARGS)

.PHONY: all install demo test test-gpu test-sanitize test-threads fuzz wheel test-wheel bench plot docs site lint format clean help
# The targets share a build folder, and Ninja already uses every core.
.NOTPARALLEL:

all: ## Build build/bin/tilewave
	@scripts/install-packages build
	$(call configure,release)
	cmake --build --preset release

install: all ## Install the command and the C++ package under PREFIX
	cmake --install build --prefix "$(PREFIX)"

demo: all ## Stretch a dim test picture, or IMAGE=path
	cmake --build build --target draw_dim_picture
	@scripts/demo "$$TILEWAVE_DEMO_IMAGE"

test: ## Build and run the tests
	@scripts/install-packages build test python interop
	scripts/python-environment build/venv/test tests/requirements.txt
	$(call configure,test)
	cmake --build --preset test
	$(call ctest,test)
	PYTHONPATH="$$PWD/build/python" TILEWAVE_COMMAND="$$PWD/build/bin/tilewave" build/venv/test/bin/python -m pytest -q tests/interop tests/python tests/release

test-gpu: test ## The same, and fail if there is no GPU

test-sanitize: ## Run the C++ tests without CUDA, under AddressSanitizer and UBSan
	@scripts/install-packages build test
	$(call configure,sanitize)
	cmake --build --preset sanitize
	$(call ctest,sanitize)

test-threads: ## Run the engine's tests under ThreadSanitizer
	@scripts/install-packages build test
	$(call configure,threads)
	cmake --build --preset threads
	$(call ctest,threads)

fuzz: ## Run each fuzzer of the file readers and of recipes, with ARGS such as "60 png tiff"
	@scripts/install-packages build test fuzz
	fuzz/run $(ARGS)

wheel: ## Build a self-contained Python wheel in dist/
	@scripts/install-packages build python
	scripts/build-wheel

test-wheel: wheel ## Install that wheel and a git clone with pip, and run the main job from each
	tests/package/pip-install dist

bench: ## Build and run the benchmark, with ARGS
	@scripts/install-packages build bench
	$(call configure,bench)
	cmake --build --preset bench
	build/bin/tilewave-bench $(ARGS)

plot: ## Measure bandwidth against size, and redraw the plots in docs/
	@scripts/install-packages build bench python
	scripts/python-environment build/venv/plot scripts/plot-requirements.txt
	$(call configure,bench)
	cmake --build --preset bench
	build/bin/tilewave-bench --sizes --json >build/sizes.json
	build/venv/plot/bin/python scripts/draw_bandwidth.py <build/sizes.json
	build/venv/plot/bin/python scripts/draw_peers.py

docs: all ## Write docs/reference.md from the descriptions of the steps
	cmake --build build --target docs

site: ## Build the manual as a site with search, in build/site
	@scripts/install-packages python
	scripts/build-site

lint: ## Check all code, or the files and folders in ARGS
	@scripts/install-packages build test bench python lint
	scripts/python-environment build/venv/test tests/requirements.txt
	$(call configure,lint)
	scripts/lint.py --build build/lint $(ARGS)

format: ## Format all code, or the files and folders in ARGS
	@scripts/install-packages python lint
	scripts/lint.py --format $(ARGS)

clean: ## Remove everything that was built
	rm -rf build build-wheel dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile
