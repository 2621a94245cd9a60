#!/usr/bin/env bash
# Runs tests on a Windows Python under Wine: `tests/windows.sh FOLDER [pytest's arguments]`.
# The first run sets both up in FOLDER. It needs Linux on x86-64, and is run by `make test-windows`.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p "$1"
folder=$(realpath "$1")
shift
python=$folder/python
packages=$python/Lib/site-packages
PYTHON=${PYTHON:-python3}

need() {
  command -v "$1" >/dev/null || { echo "$1 is needed: $2" >&2; exit 1; }
}
install() {
  "$PYTHON" -m pip install --quiet --upgrade --no-compile --constraint constraints.txt \
    --python-version 3.11 --platform win_amd64 --only-binary :all: --target "$packages" "$@"
}
need wine "on Debian or Ubuntu, apt-get install wine wine64"
need ld "on Debian or Ubuntu, apt-get install binutils"

export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;ucrtbase=n,b'
export WINEPATH="Z:$python;Z:$python/Library/bin"
export KMP_AFFINITY=disabled # or torch asks Wine for what it lacks
unset PYTHONPATH PYTHONDONTWRITEBYTECODE # without bytecode, a bot is too slow to start

if [ ! -e "$folder/has-python" ]; then
  need micromamba "it fetches Python for Windows from conda-forge"
  micromamba create --yes --quiet --platform win-64 -c conda-forge --prefix "$python" python=3.11
  wineboot --init
  winecfg -v win10
  # Wheels built with Rust call this library, which Wine 8 lacks.
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
  ld -m i386pep --shared -e 0 "$folder/random.def" -o "$python/bcryptprimitives.dll"
  touch "$folder/has-python"
fi

wanted=$folder/has-packages-$(cksum <constraints.txt | cut -d ' ' -f 1)
if [ ! -e "$wanted" ]; then
  rm -f "$folder"/has-packages-*
  # pip reads markers as on Linux. So it would miss colorama and tzdata, and give torch CUDA.
  install . pytest pytest-timeout hypothesis pandas tensorboard colorama tzdata
  install --no-deps torch sympy mpmath networkx fsspec stable-baselines3 sb3-contrib
  touch "$wanted"
fi
rm -rf "$packages/cubist_env" "$packages/cubist_agents"
cp -r cubist_env "$packages/cubist_env"
cp -r agents "$packages/cubist_agents"

# Python under Wine cannot start with a file as one of its streams, so all three are pipes.
true | wine "$python/python.exe" -P -m pytest -p no:cacheprovider "$@" 2>&1 | cat
