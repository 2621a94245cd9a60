"""A whole player, with the rules, as an npm package or a C library. Zig's toolchain builds it."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir

from cubist_env import CubistError, Deck, Rules
from cubist_env.encoding.observation import OBSERVATION
from cubist_env.formats import positions
from cubist_env.formats.files import check_replaceable, write_atomic
from cubist_env.formats.notation import MOVES, parts_in_words
from cubist_env.formats.packing import pack_deck
from cubist_env.kernels.cache import cache_folder, read_cached, write_cached
from cubist_env.kernels.dots import pair_sums
from cubist_env.rules.actions import KINDS
from cubist_env.rules.faults import REASONS
from cubist_env.rules.invariants import BREACHES
from cubist_env.rules.options import OPTIONS
from cubist_env.rules.state import STATE

from ..names import parse
from ..players.guided.dial import RATINGS, dialled
from ..players.guided.master import MAX_TEMPERATURE, VALUES_BUDGET, GuidedSettings, Master
from ..players.lines import LINE
from ..players.policy import Policy
from ..registry import make_named
from .calls import Calls
from .options import TARGETS

FILES = Path(__file__).with_name("files")
PAGE = "index.html"
_WASM = "wasm32-freestanding", "generic+simd128+bulk_memory+nontrapping_fptoint+sign_ext"
_STACK = 1 << 20
_MADE = ".wasm", ".so", ".dylib", ".dll", ".lib"


def export_package(
    given: str, out: Path, target: str | None, deck: Deck, rules: Rules
) -> list[Path]:
    """Write the library for one of `TARGETS` or, with none, the npm package. Gives the files."""
    agent, has_dial = _exportable(given)
    texts = ["cubist.h"] if target else ["index.js", "index.d.ts", "position.js", "package.json"]
    for name in (*texts, "data.js"):
        check_replaceable(out / name, "an export")
    settings = vars(agent).get("_settings") or GuidedSettings(0, vars(agent)["_temperature"])
    most = max(settings.budget, GuidedSettings.budget)
    calls = Calls(agent, pack_deck(deck, rules), most)
    header = _header(calls, deck, settings, most, has_dial, isinstance(agent, Master))
    files: dict[str, str | bytes] = {name: (FILES / name).read_bytes() for name in texts}
    if target:
        *system, library = TARGETS[target]
        built = _build(calls, header, system, ["-shared", "-o", library])
        files |= {f"{target}/{name}": data for name, data in built.items()}
    else:
        linking = [
            "-Wl,--no-entry",
            "-Wl,--export-dynamic",
            f"-Wl,-z,stack-size={_STACK}",
            "-o",
            "cubist.wasm",
        ]
        files |= _build(calls, header, _WASM, linking)
        files["data.js"] = _data(agent, deck, rules, has_dial)
        if not (out / PAGE).exists():  # it is there to be changed
            files[PAGE] = (FILES / PAGE).read_bytes()
    for name, content in files.items():
        write_atomic(out / name, content)
    return [out / name for name in files]


def _exportable(given: str) -> tuple[Master | Policy, bool]:
    """The agent in integers, whose sums are the same everywhere, and whether it has the dial."""
    name = parse(given)
    agent = make_named(name) if name.kind in ("builtin", "weights") else None
    if not isinstance(agent, Master | Policy):
        raise CubistError(
            f"{name}: only grandmaster, master, ppo and weights of their kinds play without "
            "Python. For a weaker player, export grandmaster and give it a rating"
        )
    if name.options().get("depth", 1) != 1 or name.options().get("quantised") is False:
        raise CubistError(f"{name}: an export plays at depth 1, and in integers")
    agent = make_named(replace(name, tail=f"{name.tail},quantised=true"))
    return agent, name.kind == "builtin" and name.target == "grandmaster"


def _header(
    calls: Calls, deck: Deck, settings: GuidedSettings, most: int, has_dial: bool, searches: bool
) -> str:
    """All that `cubist.c` is told by Python."""
    seat: Any = STATE["seats"].base
    limits = GuidedSettings(1, prune=settings.prune).limits
    numbers = {
        **{f"AT_{name.upper()}": field[1] for name, field in (STATE.fields or {}).items()},
        "AT_POINTS": seat.fields["points"][1],
        "SEAT_SIZE": seat.itemsize,
        "STATE_SIZE": STATE.itemsize,
        "OBSERVATION_SIZE": OBSERVATION.size,
        "LINE": LINE,
        "TABLE_SIZES": sum(1 << players for players in deck.player_counts),
        "SEARCHES": int(searches),
        "BUDGET": settings.budget,
        "TEMPERATURE": settings.temperature,
        "KEEPS_SCULPTURES": int(settings.keeps_sculptures),
        "REGRET_WEIGHT": settings.regret_weight,
        "MOST_BUDGET": most,
        "MOST_TEMPERATURE": MAX_TEMPERATURE,
        "VALUES_BUDGET": min(settings.budget, VALUES_BUDGET),
        "ENDINGS": limits.endings - 1,
        "MARGIN": limits.margin,
        "PRUNING": limits.pruning,
        "HAS_DIAL": int(has_dial),
        "LEAST_RATING": RATINGS[0],
        "MOST_RATING": RATINGS[-1],
    }
    dial = [dialled(rating) for rating in RATINGS]
    texts = {
        "MOVES": map(str, MOVES),
        "KINDS": KINDS,
        "REASONS": REASONS,
        "BREACHES": BREACHES,
        "PARTS": (part for move in MOVES for part in parts_in_words(move).values()),
        "SCULPTURES": (card.id for card in deck.sculptures),
        "ARTISTS": (card.id for card in deck.artists),
    }
    lines = [
        *(f"#define {name} {value}" for name, value in numbers.items()),
        *(
            f"static const char *const {name}[] = {_list(map(_text, x))};"
            for name, x in texts.items()
        ),
        f"static const int DIAL_BUDGETS[] = {_list(each['budget'] for each in dial)};",
        f"static const double DIAL_TEMPERATURES[] = {_list(each['temperature'] for each in dial)};",
        f"struct cubist {{ {' '.join(f'int64_t {a}[{b}];' for a, b in calls.memory.items())} }};",
    ]
    return "\n".join([*lines, *calls.macros, ""])


def _list(members: Iterable[Any]) -> str:
    return f"{{{', '.join(map(str, members))}}}"


def _text(text: str) -> str:
    """A deck's own words stay text."""
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'


def _data(agent: Master | Policy, deck: Deck, rules: Rules, has_dial: bool) -> str:
    data = {
        "agent": Path(agent.name).name,
        "ratings": [RATINGS[0], RATINGS[-1]] if has_dial else None,
        "deck": deck.to_dict(),
        "label": deck.label,
        "rules": rules.to_dict(),
        "options": {name: [getattr(rules, name), each.default] for name, each in OPTIONS.items()},
        "format": positions.FORMAT,
        "mostTurns": positions.MAX_TURN,
        "mostPoints": positions.most_points(rules),
        "layout": _layout(STATE),
    }
    text = json.dumps(json.dumps(data))
    return f"// Written by cubist export.\nexport default JSON.parse({text});\n"


def _layout(kind: np.dtype[Any]) -> dict[str, Any]:
    """Its size, and for each field its offset, its length or 0, and its own layout."""
    fields = {
        name: [at, *(part.shape or [0]), _layout(part.base)]
        for name, (part, at, *_) in (kind.fields or {}).items()
    }
    return {"size": kind.itemsize, "fields": fields or None}


def _build(
    calls: Calls, header: str, system: Iterable[str], linking: list[str]
) -> dict[str, bytes]:
    """The files that linking makes. The kernels take most of the time, and are cached."""
    triple, processor = system
    flags = ["-target", triple, f"-mcpu={processor}", "-O2", "-g0", "-fvisibility=hidden"]
    flags += ["-fPIC"] * ("-shared" in linking)
    facts = json.dumps([sorted(calls.modules), flags, version("ziglang")])
    key = f"export-{hashlib.sha256(facts.encode()).hexdigest()[:24]}"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if (kernels := read_cached(key)) is None:
            (folder / "kernels.ll").write_text(_linked(calls, system == _WASM), encoding="utf-8")
            _zig(folder, *flags, "-Wno-override-module", "-c", "kernels.ll", "-o", "kernels.o")
            write_cached(key, kernels := (folder / "kernels.o").read_bytes())
        sources = {name: (FILES / name).read_bytes() for name in ("cubist.c", "cubist.h")}
        sources |= {"kernels.o": kernels, "calls.h": header.encode()}
        for name, data in (sources | {"constants.bin": bytes(calls.constants)}).items():
            (folder / name).write_bytes(data)
        _zig(folder, *flags, "-std=c23", "-s", "cubist.c", "kernels.o", *linking)
        made = (path for path in folder.iterdir() if path.suffix in _MADE)
        return {path.name: path.read_bytes() for path in sorted(made)}


def _linked(calls: Calls, for_wasm: bool) -> str:
    """One module for no processor in particular, of which only the entries can be seen."""
    own = ir.Module()
    if for_wasm:
        pair_sums(own, for_wasm)
    whole = llvm.parse_assembly(str(own))
    for bitcode in calls.modules.values():
        whole.link_in(llvm.parse_bitcode(bitcode))
    for value in (*whole.functions, *whole.global_variables):
        if value.name in calls.symbols:
            value.name, value.visibility = calls.symbols[value.name], "hidden"
        elif not value.is_declaration and not value.name.startswith("llvm."):
            value.linkage = "internal"
    return re.sub(r"(?m)^target .*", "", str(whole))


def _zig(folder: Path, *words: str) -> None:
    kept = {
        "ZIG_GLOBAL_CACHE_DIR": str((cache_folder() or folder) / "zig"),
        "ZIG_LOCAL_CACHE_DIR": str(folder / "zig"),
    }
    command = [sys.executable, "-P", "-m", "ziglang", "cc", *words]
    done = subprocess.run(command, cwd=folder, env=os.environ | kept, capture_output=True)
    if done.returncode:
        raise CubistError(
            f"Zig could not build the export: {done.stderr.decode(errors='replace')[-2000:]}"
        )
