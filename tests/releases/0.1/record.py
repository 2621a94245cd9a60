"""Record what release 0.1 plays and stores, for `test_release_0_1.py` to hold later ones to.

The files are never recorded again to make a test pass. To add a case, run this with 0.1's code:

    git worktree add ../cubist-0.1 462428c
    python -m venv ../cubist-0.1/.venv
    ../cubist-0.1/.venv/bin/pip install "../cubist-0.1[train]"
    ../cubist-0.1/.venv/bin/python tests/releases/0.1/record.py [PART ...]

With no part named, it records them all.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import seeded_play  # noqa: E402


def write(name, found):
    (HERE / name).write_text(json.dumps(found, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def record_play():
    write("play.json", {name: case() for name, case in seeded_play.cases().items()})


PARTS = {"play": record_play}

if __name__ == "__main__":
    if (installed := version("cubist-env")) != "0.1.0":
        sys.exit(f"this records release 0.1.0, but {installed} is installed")
    if unknown := [part for part in sys.argv[1:] if part not in PARTS]:
        sys.exit(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
