#!/usr/bin/env bash
# Builds a new virtual environment that holds this copy of edged.
#
#   environment.sh PYTHON FOLDER [GPU_DIST_INFO]
#
# GPU_DIST_INFO is the .dist-info folder of an installed onnxruntime-gpu, which is copied and left as it is.
set -euo pipefail

python=$1 folder=$2 gpu_runtime=${3:-}
deploy=$(dirname "$(realpath "$0")")

pip() { "$folder/bin/python" -m pip --quiet --disable-pip-version-check --no-input "$@"; }
# Without --prefer-binary, a release that has no wheel for this board yet would compile for hours.
pip_install() { pip install --no-cache-dir --prefer-binary --constraint "$deploy/constraints.txt" "$@"; }

"$python" -m venv "$folder"
pip_install "$deploy/.."

if [[ $gpu_runtime ]]; then
    # Both builds own the folder onnxruntime/, so the one that edged depends on must go first.
    pip uninstall --yes onnxruntime
    packages=$("$folder/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
    cp -R "$gpu_runtime" "$gpu_runtime/../onnxruntime" "$packages"
    pip_install onnxruntime-gpu # is there now, so this adds only what it needs
fi
