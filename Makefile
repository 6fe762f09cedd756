PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: train test test-firefox lint docs browser

train: .venv/installed
	$(BIN)/python train.py $(ARGS)

test: .venv/installed-dev browser
	$(BIN)/python -m pytest --numprocesses 2 $(ARGS)

# Needs Firefox on the PATH (Debian: firefox-esr).
test-firefox: .venv/installed-dev
	BROWSERS=firefox $(BIN)/python -m pytest tests/agents/play/test_browser.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# The page's tests drive a real browser.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| echo "The browser tests need Chromium on the PATH (Debian: apt-get install chromium); they are skipped."

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[dev,docs,jax,minari,onnx,tutorial,web,ray,openspiel]"
	$(PIP) --no-deps tianshou  # it asks for an older pandas, for which pip would take Tianshou 0.5 instead
	touch $@ .venv/installed
