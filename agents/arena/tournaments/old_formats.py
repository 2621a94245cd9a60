"""All that is needed to go on with a tournament's folder from an earlier release."""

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
from ...results import as_json
from .ladder import RESULTS
from .versions import ENTRY, SHARED, TABLE_RECORD, LeagueHistory, Version, table_label

FORMATS = ("cubist-journal/1", "cubist-journal/2")
# All that releases 0.1 and 0.2 noted, in the order that a default folder's name took them in.
CONDITIONS = ["seed", "deck", *OPTIONS, "max_rounds", "move_time", "start_time", "independent"]
CONDITIONS += ["game_time", "positions"]


def noted(conditions: Conditions) -> dict[str, Any]:
    """As a folder holds them. One that is set to None stays, or it would be read as its default."""
    return dict.fromkeys(default_settings()) | as_json(conditions.to_dict())


def default_settings() -> Any:
    return as_json(Conditions(seed=0).to_dict())


def with_unnoted(saved: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """An option that is newer than a folder has its default, but either kind of deals may go on."""
    return {**default_settings(), "shared_deals": settings["shared_deals"], **saved}


def folder_settings(typed: Mapping[str, Any], chosen: set[str]) -> Iterator[dict[str, Any]]:
    """What a default folder was named by, unless an option is chosen that did not yet exist."""
    if chosen <= {*CONDITIONS, "gauntlet", "shared_deals"}:
        for independent in (False, True):
            found = {**typed, "seed": typed["seed"] or 0, "independent": independent}
            yield {name: found[name] for name in [*CONDITIONS, "gauntlet"] if name in found}


def upgraded(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """An older settings.json in the present form. If it is damaged, a built-in error is raised."""
    if "versions" not in saved:  # the first format knew one list of agents
        hashes = zip(saved["agents"], saved["files"], strict=True)
        versions = [{"name": name, "first": digest} for name, digest in hashes]
        tables = lineups(len(versions), saved["players"])
        saved |= {"versions": versions, "tables": tables, "entered": [*range(len(versions))]}
        saved |= {"scheduled": [*range(len(tables))], "begun_by": "0.1"}
    for version in saved["versions"]:
        version["older"] = version.pop("first", "")
    settings = {name: saved[name] for name in ["game", "players", *CONDITIONS] if name in saved}
    settings.pop("independent", None)
    notes = {"was_independent": saved.get("independent"), "begun_by": saved.get("begun_by")}
    if settings.get("seed") == 0:  # the default then, and so any bot could work out its deals
        notes["secret"] = fresh_seed()
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved["gauntlet"] = json.loads((folder / RESULTS).read_bytes())["gauntlet"]
    kept = {name: saved[name] for name in vars(LeagueHistory()) if name in saved}
    return {**kept, "settings": {"game": "cubist_v0", **settings}, "upgraded": notes}


def upgraded_block(saved: dict[str, Any], players: int) -> dict[str, Any]:
    """Release 0.1 noted no times, and 0.2 no tokens."""
    return {name: [0] * players for name in ("seconds", "moves", "tokens")} | saved


def adopt(
    history: LeagueHistory,
    found: Mapping[Entrant, Version],
    conditions: Conditions,
    entries: Path | None,
    blocks: Callable[..., Iterator[tuple[Block, Scoresheet | None]]],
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
        for block, sheet in (next(blocks(match, 1, with_records=False)) for match in matches):
            if sheet and not history.upgraded.get("was_independent"):  # whose deals are lost
                return np.array_equal(sheet.scores, play_block(block).scores)
        return None

    for place, old in enumerate(history.versions):
        if old.older is None or old.mixed or (entrant := entrants.get(old.name)) is None:
            continue
        now = found[entrant]
        if old.older:
            # It missed the weights in a run's folder, and those of an object.
            digest, files = _hash_as_in_0_1(entrant)
            is_same = now.source != ENTRY and digest == old.older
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
