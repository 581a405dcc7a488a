VENV ?= .venv
export VENV VIDEO

.PHONY: demo test install lint lock

# VIDEO goes through the environment, so that no character in its name means anything to the shell.
demo: install
	@$(VENV)/bin/wearbuddy demo $${VIDEO:+--video "$$VIDEO"}

test:
	@tools/install.sh dev parity
	$(VENV)/bin/pytest -n auto --maxprocesses 4 --dist worksteal

install:
	@tools/install.sh demo $(EXTRAS)

lint:
	@tools/install.sh dev parity
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

LOCK = $(VENV)/bin/uv pip compile --quiet --no-header --no-annotate --upgrade pyproject.toml --python-version 3.10
lock:
	$(LOCK) --universal --extra dev --extra parity --output-file .ci/locked.txt
	echo 'numpy==1.26.*' | $(LOCK) --extra dev --constraints - --output-file .ci/locked-numpy1.txt
