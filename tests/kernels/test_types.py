"""What mypy knows of the records, and the bytes that they take."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import cubist_env
from cubist_env.rules.state import ArtistSlot, MuseumSite, Player, Room, State

PACKAGE = Path(cubist_env.__file__).parent
# Following every import would take mypy through numba, which is slow.
READ = [
    *("kernels/structs.py", "kernels/memory.pyi", "rules/state.py"),
    *("encoding/fields.py", "encoding/move_features.py"),
]
KERNEL = """
from cubist_env.encoding.move_features import MOVE
from cubist_env.kernels.memory import scratch, view
from cubist_env.kernels.structs import Codes
from cubist_env.rules.state import State

def describe(features: Codes) -> None:
    state, row = scratch(State), view(features, MOVE.record)
    row.{} = state.seats[state.{}].rooms[0].{}[1]
"""


def test_mypy_reports_misspelt_fields_and_passes_right_ones(tmp_path):
    (tmp_path / "right.py").write_text(KERNEL.format("salvage", "current", "layers"))
    (tmp_path / "wrong.py").write_text(KERNEL.format("salvge", "curent", "layrs"))
    files = ["right.py", "wrong.py", *(PACKAGE / name for name in READ)]
    options = ["--follow-imports=skip", "--ignore-missing-imports", "--config-file="]
    command = [sys.executable, "-m", "mypy", *options, *files]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split("\n")
    assert [line for line in lines if line.startswith("right.py")] == []
    errors = "\n".join(line for line in lines if line.startswith("wrong.py"))
    for record, name in (("MoveRow", "salvge"), ("State", "curent"), ("Room", "layrs")):
        assert f'"{record}" has no attribute "{name}"' in errors


@pytest.mark.parametrize("name", ["bits", "lanes", "memory"])
def test_a_stub_declares_exactly_its_modules_functions(name):
    module = import_module(f"cubist_env.kernels.{name}")
    stub = ast.parse((PACKAGE / "kernels" / f"{name}.pyi").read_text())
    source = ast.parse((PACKAGE / "kernels" / f"{name}.py").read_text())
    imports = [node for node in source.body if isinstance(node, ast.ImportFrom)]
    imported = {alias.name for node in imports for alias in node.names}
    public = {key for key, value in vars(module).items() if callable(value) and key[0] != "_"}
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef)}
    assert declared == public - imported


def test_the_state_has_the_bytes_of_release_0_1():
    """Pickled games and position keys are these bytes."""

    def offsets(record):
        return " ".join(f"{name}@{record.fields[name][1]}" for name in record.names)

    records = [each.dtype for each in (State, ArtistSlot, MuseumSite, Player, Room)]
    assert [record.itemsize for record in records] == [1680, 4, 68, 376, 160]
    assert [offsets(record) for record in records] == [
        "seed@0 artist_draws@8 last_turn@16 deck@24 turn@32 sculpture_pile@40 artist_pile@48 "
        "artist_discard@56 tray@64 salvage@72 artists@80 sculptures@96 players@99 current@100 "
        "rolled@101 over@102 pending@103 lifted@104 lifted_room@105 lifted_cell@106 museum@108 "
        "seats@176",
        "card@0 bidder@1 value@2 ready@3",
        "values@0 heights@16 spots@32 card@64 missing@65 faces@66",
        "won@0 storeroom@8 bonus@16 showing@24 museum_levels@32 points@48 supply@50 bonus_dice@51 "
        "museum_dice@52 sculptures@53 rooms@56",
        "columns@0 layers@64 bottoms@80 tops@112 growth@144 missing@156 dice@159",
    ]
