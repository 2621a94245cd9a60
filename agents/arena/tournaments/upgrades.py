"""All that is needed to go on with a tournament's folder from release 0.1 or 0.2."""

from __future__ import annotations

import glob
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cubist_env import Game, Record

from ...bots.bot import Bot
from ...play.entrants import Entrant
from ...play.fingerprints import ENTRY, SHARED, Version, hash_file
from ...play.folders import TABLE_RECORD, table_label
from ...play.matches import Match, lineups, play_block, seatings
from ...play.options import fresh_seed
from ...play.runner import game_seeds
from .ladder import RESULTS

if TYPE_CHECKING:
    from .journal import Journal

FORMATS = ("cubist-journal/1", "cubist-journal/2")


def folder_settings(conditions: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """What the command line named a default folder by, for the same command as this one."""
    found = {key.replace("shared_deals", "independent"): each for key, each in conditions.items()}
    for independent in (False, True):
        yield found | {"seed": conditions["seed"] or 0, "independent": independent}


def upgraded(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """An older settings.json in the present form. If it is damaged, a built-in error is raised."""
    if "versions" not in saved:  # the first format knew one list of agents
        prints = saved.get("entrants") or [{"first": each} for each in saved["files"]]
        versions = [{"name": n, **each} for n, each in zip(saved["agents"], prints, strict=True)]
        tables = lineups(len(versions), saved["players"])
        saved |= {"versions": versions, "tables": tables, "entered": [*range(len(versions))]}
        saved |= {"scheduled": [*range(len(tables))], "begun_by": "0.1"}
    blank = {"source": "", "files": {}, "state": None, "unasked": True}
    saved["versions"] = [blank | version for version in saved["versions"]]
    notes = {"was_independent": bool(saved.get("independent")), "begun_by": saved.get("begun_by")}
    if saved.get("seed") == 0:  # the default then, and so any bot could work out its deals
        notes["secret"] = fresh_seed()
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved["gauntlet"] = json.loads((folder / RESULTS).read_bytes())["gauntlet"]
    return {"game": "cubist_v0", **saved, "upgraded": notes}


def adopt(journal: Journal, found: Mapping[Entrant, Version], folders: list[Path]) -> None:
    """Take each entrant for the old version of its name, if all that was noted of that holds.

    `folders` is where to look for any file that release 0.2 hashed, and that is not hashed now.
    """
    entrants, versions = {entrant.name: entrant for entrant in found}, journal.history.versions
    for place, old in enumerate(versions):
        if "unasked" in old and "mixed" not in old and (entrant := entrants.get(old["name"])):
            if "first" in old:
                is_same = _is_as_in_0_1(journal, place, entrants, found[entrant])
            else:
                is_same = _is_as_in_0_2(old, found[entrant], [*_homes(entrant), *folders])
            if is_same and journal.history.find(found[entrant]) is None:
                versions[place] = found[entrant]


def _is_as_in_0_2(old: Version, now: Version, folders: list[Path]) -> bool:
    def is_unchanged(name: str, noted: str) -> bool:
        if old["source"] == ENTRY and not name.startswith(SHARED):
            return now["files"].get(name) == noted
        if noted in now["files"].values() or name in now["files"]:
            return noted in now["files"].values()
        pattern = glob.escape(name.removeprefix(SHARED).lstrip("/"))
        paths = (path for folder in folders for path in folder.rglob(pattern) if path.is_file())
        hashes = (hash_file(path).hex()[:16] for path in paths)
        # One that is nowhere near is an installed package's.
        return next(hashes, noted) == noted or noted in hashes

    own = {name for name in now["files"] if not name.startswith(SHARED)}
    return (
        (old["source"], old["state"]) == (now["source"], now["state"])
        and (old["source"] != ENTRY or own <= old["files"].keys())
        and all(map(is_unchanged, old["files"], old["files"].values()))
    )


def _homes(entrant: Entrant) -> list[Path]:
    if not isinstance(bot := entrant.player, Bot):
        return []
    scripts = [word for word in (bot.home, *bot.words) if word.lower().endswith(".py")]
    return [Path(bot.folder or "", script).parent for script in scripts] or [Path(bot.folder or "")]


def _is_as_in_0_1(
    journal: Journal, place: int, entrants: Mapping[str, Entrant], now: Version
) -> bool:
    """It hashed the files that a name mentions. For weights it missed, a block is played again."""
    history = journal.history
    entrant = entrants[name := history.versions[place]["name"]]
    named = [name, name.rpartition(":")[0], name.partition(",")[0]]
    named.append(named[1].replace(".", "/") + ".py")
    named += entrant.player.words if isinstance(entrant.player, Bot) else ()
    files = list(filter(os.path.isfile, dict.fromkeys(named)))
    digest = hashlib.sha256(b"".join(map(hash_file, files))).hexdigest()[:16]
    if now["source"] == ENTRY or digest != history.versions[place]["first"]:
        return False
    if files or not (now["files"] or now["state"]) or journal.upgraded["was_independent"]:
        return True
    for number, lineup in enumerate(history.tables):
        names = history.names_at(lineup)
        if place in lineup and entrants.keys() >= set(names):
            table = Match(tuple(entrants[each] for each in names), journal.conditions)
            block = next(journal.blocks(replace(table, label=table_label(number)), 1))
            if not table.has_bots and (saved := journal.read(block)):
                return np.array_equal(saved[0].scores, play_block(block).scores)
    return True


def is_record_of_0_1(journal: Journal, path: Path) -> bool:
    """Whether a record has the seating and the deal that its name says. 0.1 kept no ledger."""
    named, tables = TABLE_RECORD.fullmatch(path.name), journal.history.tables
    if journal.upgraded.get("begun_by") != "0.1" or not named or int(named[1]) >= len(tables):
        return False
    names = journal.history.names_at(tables[int(named[1])])
    record, conditions, players = Record.load(path), journal.conditions, len(names)
    number, rotation = divmod(int(named[2]), players)
    seated = seatings(players, range(number, number + 1))[0, rotation]
    (seed,) = game_seeds(conditions.seed, [number])
    dealt = Game(players, seed, deck=conditions.deck, rules=conditions.rules)
    return record.names == tuple(names[place] for place in seated) and (
        journal.upgraded["was_independent"] or record.start == dealt.to_dict()
    )
