#!/usr/bin/env bash
# Install outside the checkout, from a wheel beside NumPy 1 (which pyasc needs) and from a git URL beside NumPy 2,
# and run the main job from each.
set -euo pipefail
python=$(realpath --no-symlinks "${1:-$(command -v python3)}")
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
cd "$scratch"
"$python" -m pip wheel --no-deps --wheel-dir wheels "$checkout"

check() {
  local source=$1 numpy=$2
  echo "installing $source with $numpy"
  "$python" -m venv --clear environment
  environment/bin/pip install --no-compile "$source" "$numpy"
  rm -f ladder.png
  environment/bin/ascend-sim compare "$checkout/examples/ladder.yaml" --timeline ladder.png > /dev/null
  test -s ladder.png
  environment/bin/ascend-sim claims --only l0c-accumulation > /dev/null
  environment/bin/ascend-sim exec "$checkout/examples/vector_add.py" > /dev/null
  environment/bin/ascend-sim exec "$checkout/examples/double_buffered_matmul.py" > /dev/null
}

check "$scratch"/wheels/*.whl "numpy<2"
check "git+file://$checkout" "numpy>=2"
