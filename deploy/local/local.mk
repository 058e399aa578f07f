# The local voice stack; see docs/local.md.

PYTHON ?= python3
export LOCAL_HOME ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/vocerod

.PHONY: local local-test local-install lint-local

local: build local-install
	@exec "$(LOCAL_HOME)/env/bin/python" -B deploy/local/stack.py bin/vocerod

local-test: local-install
	"$(LOCAL_HOME)/env/bin/python" -B deploy/local/testdata/prepare.py "$(LOCAL_HOME)/test"
	LOCAL_TEST=1 LOCAL_HOME="$$(cd "$(LOCAL_HOME)" && pwd)" go test -count=1 -timeout 30m -v $(LOCAL_TEST_FLAGS) ./deploy/local

# The stamp is a checksum, as a file's time says little after a checkout.
local-install:
	@set -e; home="$(LOCAL_HOME)"; \
	stamp=$$(cd deploy/local && cat .python-version install.py requirements.txt overrides.txt | cksum); \
	[ "$$(cat "$$home/env/stamp" 2>/dev/null)" != "$$stamp" ] || exit 0; \
	$(PYTHON) -m venv --clear "$$home/installer"; \
	"$$home/installer/bin/pip" install --quiet py-rattler==0.30.2; \
	"$$home/installer/bin/python" deploy/local/install.py "$$home"; \
	echo "$$stamp" >"$$home/env/stamp"

lint-local:
	$(PYTHON) -m venv "$(LOCAL_HOME)/lint"
	"$(LOCAL_HOME)/lint/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0
	"$(LOCAL_HOME)/lint/bin/ruff" check --no-cache .
	"$(LOCAL_HOME)/lint/bin/ruff" format --no-cache --check deploy e2e
	"$(LOCAL_HOME)/lint/bin/mypy" --cache-dir=/dev/null deploy/local/*.py e2e/bench/*.py
