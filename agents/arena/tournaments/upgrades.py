"""All that is needed to go on with a tournament's folder from release 0.1 or 0.2."""

import base64
import glob
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import Game, Record
from cubist_env.rules.options import OPTIONS

from ...bots.bot import Bot
from ...play.conditions import Conditions, Entrant
from ...play.fingerprints import hash_file
from ...play.matches import Block, Match, Scoresheet, lineups, play_block, seatings
from ...play.options import fresh_seed
from ...play.runner import game_seeds
from .history import LeagueHistory, Version
from .ladder import RESULTS
from .records import TABLE_RECORD, table_label
from .tryouts import ENTRY, SHARED

FORMATS = ("cubist-journal/1", "cubist-journal/2")


def folder_settings(typed: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """What the command line named a default folder by, for the same command as this one."""
    order = ["seed", "deck", *OPTIONS, "max_rounds", "move_time", "start_time", "independent"]
    order += ["game_time", "positions", "gauntlet"]
    for independent in (False, True):
        found = {**typed, "seed": typed["seed"] or 0, "independent": independent}
        yield {name: found[name] for name in order if name in found}


def upgraded(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """An older settings.json in the present form. If it is damaged, a built-in error is raised."""
    if "versions" not in saved:  # the first format knew one list of agents
        hashes = zip(saved["agents"], saved["files"], strict=True)
        versions = [{"name": name, "first": digest} for name, digest in hashes]
        tables = lineups(len(versions), saved["players"])
        saved |= {"versions": versions, "tables": tables, "entered": [*range(len(versions))]}
        saved |= {"scheduled": [*range(len(tables))], "begun_by": "0.1"}
    for version in saved["versions"]:
        version["older"] = {"first": version.pop("first")} if "first" in version else {}
    notes = {"was_independent": bool(saved.get("independent")), "begun_by": saved.get("begun_by")}
    if saved.get("seed") == 0:  # the default then, and so any bot could work out its deals
        notes["secret"] = fresh_seed()
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved["gauntlet"] = json.loads((folder / RESULTS).read_bytes())["gauntlet"]
    return {"game": "cubist_v0", **saved, "upgraded": notes}


def with_unnoted(saved: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """An older folder goes on with either kind of deals."""
    return {"shared_deals": settings["shared_deals"], **saved}


def upgraded_block(saved: dict[str, Any], players: int) -> dict[str, Any]:
    """Release 0.1 noted no times."""
    return {"seconds": [0] * players, "moves": [0] * players} | saved


def adopt(
    history: LeagueHistory,
    found: Mapping[Entrant, Version],
    conditions: Conditions,
    entries: Path | None,
    first_block: Callable[[Match], tuple[Block, Scoresheet | None]],
) -> None:
    """Take each entrant for the old version of its name, if all that was noted of that holds."""
    entrants = {entrant.name: entrant for entrant in found}
    shared = conditions.but(shared_deals=True)

    def is_doubtful(entrant: Entrant) -> bool:
        return isinstance(entrant.player, Bot) or found[entrant].state is not None

    def replays(place: int) -> bool | None:
        """Whether a block of a version's games comes out as it did. None if there is none."""
        matches = [
            Match(tuple(entrants[name] for name in lineup), shared, label=table_label(number))
            for number, table in enumerate(history.tables)
            if place in table and entrants.keys() >= set(lineup := history.lineup(number))
        ]
        matches.sort(key=lambda match: sum(map(is_doubtful, match.entrants)))
        for block, sheet in map(first_block, matches):
            if sheet and not history.upgraded.get("was_independent"):  # whose deals are lost
                return np.array_equal(sheet.scores, play_block(block).scores)
        return None

    for place, old in enumerate(history.versions):
        if old.older is None or old.mixed or (entrant := entrants.get(old.name)) is None:
            continue
        now = found[entrant]
        if "first" in old.older:
            # It missed the weights in a run's folder, and those of an object.
            digest, files = _hash_as_in_0_1(entrant)
            is_same = now.source != ENTRY and digest == old.older["first"]
            if not files and (now.files or now.state) and not isinstance(entrant.player, Bot):
                is_same = is_same and replays(place) is not False
        else:
            # An object's hash took in where our classes were, and how they were laid out.
            is_same = _has_files_of_0_2(old, now, [*_homes(entrant), entries or Path()])
            if old.state != now.state:
                is_same = is_same and _holds_ours(entrant) and replays(place) is True
        if is_same and history.find(now) is None:
            history.versions[place] = now


def _hash_as_in_0_1(entrant: Entrant) -> tuple[str, list[str]]:
    """A hash of the files that its name mentions, and those files."""
    named = [name := entrant.name, name.rpartition(":")[0], name.partition(",")[0]]
    named.append(named[1].replace(".", "/") + ".py")
    named += entrant.player.words if isinstance(entrant.player, Bot) else ()
    files = list(filter(os.path.isfile, dict.fromkeys(named)))
    return hashlib.sha256(b"".join(map(hash_file, files))).hexdigest()[:16], files


def _has_files_of_0_2(old: Version, now: Version, folders: list[Path]) -> bool:
    """`folders` is where to look for any file that was hashed then, and is not hashed now."""

    def is_unchanged(name: str, noted: str) -> bool:
        if old.source == ENTRY and not name.startswith(SHARED):
            return now.files.get(name) == noted
        if noted in now.files.values() or name in now.files:
            return noted in now.files.values()
        pattern = glob.escape(name.removeprefix(SHARED).lstrip("/"))
        paths = (path for folder in folders for path in folder.rglob(pattern) if path.is_file())
        hashes = (hash_file(path).hex()[:16] for path in paths)
        # One that is nowhere near is an installed package's.
        return next(hashes, noted) == noted or noted in hashes

    own = {name for name in now.files if not name.startswith(SHARED)}
    return (
        old.source == now.source
        and (old.source != ENTRY or own <= old.files.keys())
        and all(map(is_unchanged, old.files, old.files.values()))
    )


def _homes(entrant: Entrant) -> list[Path]:
    if not isinstance(bot := entrant.player, Bot):
        return []
    scripts = [word for word in (bot.home, *bot.words) if word.lower().endswith(".py")]
    return [Path(bot.folder or "", script).parent for script in scripts] or [Path(bot.folder or "")]


def _holds_ours(entrant: Entrant) -> bool:
    if not isinstance(bot := entrant.player, Bot):
        return True
    pickled = base64.b64decode((bot.python or {}).get("pickle", ""))
    return re.search(rb"cubist_(agents|env)", pickled) is not None


def is_record_of_0_1(history: LeagueHistory, conditions: Conditions, path: Path) -> bool:
    """Whether a record has the seating and the deal that its name says. 0.1 kept no ledger."""
    named, notes = TABLE_RECORD.fullmatch(path.name), history.upgraded
    if notes.get("begun_by") != "0.1" or not named or int(named[1]) >= len(history.tables):
        return False
    names, record = history.lineup(int(named[1])), Record.load(path)
    number, rotation = divmod(int(named[2]), len(names))
    seated = seatings(len(names), range(number, number + 1))[0, rotation]
    (seed,) = game_seeds(conditions.seed, [number])
    dealt = Game(len(names), seed, deck=conditions.deck, rules=conditions.rules)
    return record.names == tuple(names[place] for place in seated) and (
        notes.get("was_independent") or record.start == dealt.to_dict()
    )
