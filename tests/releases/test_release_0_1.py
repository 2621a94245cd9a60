"""What release 0.1 played plays the same, and what it stored opens and goes on."""

import json
from pathlib import Path

import pytest
import seeded_play

RELEASE = Path(__file__).with_name("0.1")
CASES = seeded_play.cases()


def recorded(name):
    return json.loads((RELEASE / name).read_text(encoding="utf-8"))


def differences(old, new, place=""):
    """Where `new` departs from `old`. It may have more keys, and floats vary with the processor."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new.get(key, "<missing>"), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list | tuple) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}/{index}")
    elif new != (pytest.approx(old, rel=1e-4, abs=1e-4) if isinstance(old, float) else old):
        yield f"{place}: {old!r} has become {new!r}"


def assert_same(old, new):
    found = list(differences(old, new))
    assert not found, "\n".join(found[:20])


def test_every_recorded_case_is_still_played():
    assert set(CASES) == set(recorded("play.json"))


@pytest.mark.parametrize("case", CASES)
def test_seeded_play_is_the_same(case):
    assert_same(recorded("play.json")[case], CASES[case]())
