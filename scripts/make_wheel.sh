#!/bin/sh
# Usage: make_wheel.sh VENV FOLDER
# Writes the source distribution, and a wheel that is built from it and holds the libraries it uses,
# with their licences. FOLDER/unbundled gets the wheel without them.
set -eu
PATH=$1/bin:$PATH
folder=$2
scripts=$(dirname "$0")

# The wheel reaches FOLDER only once it has its licences.
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT

rm -rf "$folder/unbundled"
python -m build --no-isolation --outdir "$folder/unbundled" "$scripts/.."
auditwheel repair --wheel-dir "$staging" "$folder"/unbundled/*.whl
python "$scripts/add_licenses.py" "$staging"/*.whl
mv "$staging"/*.whl "$folder"/unbundled/*.tar.gz "$folder"
