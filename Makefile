# uv provides Python 3.14 and the environment. If it is not on the PATH, pip installs it in .tools/.
UV := $(or $(shell command -v uv),.tools/bin/uv)

.PHONY: demo test test-quick lint bench

demo: $(UV)
	$(UV) run bayeszoo demo --out demo-output --overwrite

test: $(UV)
	$(UV) run pytest -n 2

test-quick: $(UV)
	$(UV) run pytest -n 2 -m "not slow"

lint: $(UV)
	$(UV) run ruff check
	$(UV) run ruff format --check
	$(UV) run mypy
	$(UV) run lint-imports

bench: $(UV)
	$(UV) run --group bench python benchmarks/speed.py

# pip runs outside the clone, where pyenv does not read .python-version and so needs no 3.14.
.tools/bin/uv:
	cd / && python3 -m pip install --quiet --target "$(CURDIR)/.tools" uv || { \
	echo "Install uv, then run make again: https://docs.astral.sh/uv/getting-started/installation/"; \
	exit 1; }
