#!/bin/sh
# Installs what the interop tests run, all under this folder. Needs Python 3.15 and Node.js 26.
set -eu
cd "$(dirname "$0")"

stamp=$(cat install.sh ./*.txt package-lock.json | cksum)
[ "$(cat .tools/stamp 2>/dev/null)" != "$stamp" ] || exit 0
rm -rf .tools
export PATH="$PWD/.tools/python/bin:$PATH" UV_CACHE_DIR="$PWD/.tools/uv" UV_SYSTEM_CERTS=1

"${PYTHON:-python3}" -m venv .tools/python
pip install --quiet --constraint requirements.txt uv
uv pip install --quiet --python .tools/python --compile-bytecode --requirements requirements.txt
uv venv --quiet --python .tools/python .tools/hangar
uv pip install --quiet --python .tools/hangar --compile-bytecode --requirements hangar.txt

# The tests start these through uvx, offline.
for server in mcp-server-time mcp-server-git; do
	uvx --quiet --compile-bytecode --constraints requirements.txt "$server" --help >/dev/null
done

npm ci --ignore-scripts --no-audit --no-fund

echo "$stamp" >.tools/stamp
