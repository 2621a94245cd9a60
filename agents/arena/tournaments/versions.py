"""The versions of a league's entrants: how they are told apart, and which of them have met.

A version is known by its files or its data, and by a bot's try-out. That shows whether it starts,
and what it answers in a few positions that never change. So it shows a change in its play,
whichever file brought that about. The positions come from deals that no table has, and a bot is
asked only as far as the next roll or draw.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Game
from cubist_env.seeds import hash_seed

from ...bots.bot import Bot
from ...bots.host import load_engine, load_states
from ...bots.process import Fault
from ...bots.protocol import Connection
from ...bots.seats import ProgramAgent
from ...names import parse, weights_file
from ...play.conditions import ANCHOR, Conditions, Entrant
from ...play.fingerprints import fingerprint, hash_file
from ...players.builtin import Builtin
from ...registry import built_in
from .roster import CODE, Roster, Submission

#: The names of those who meet at a table.
Lineup = tuple[str, ...]
TABLE_RECORD = re.compile(r"table-([0-9]+)-game-([0-9]+)\.jsonl")

# Why a table of unchanged entrants has games to play, by whether the folder has seen it.
REASONS = {True: "for want of games or records", False: "not yet met in this order"}
SHOWN = 5  # tables or files that are named in a sentence

OBJECT, ENTRY = "a Python object", "an entry"  # the sources that are no names
SHARED = "shared "  # begins the name of a file that an entry uses outside it

# Leagues keep the answers, so a change to any of these makes every bot a new version.
GAMES = 4
ROUNDS = (1, 3, 6, 9)
MOVES = 4  # at most, in a position

LAST_WORDS = 300  # characters of stderr in the reason why a program cannot start
UNANSWERED = "-"
PATIENCE = 2  # timeouts, after which a bot is asked no more


@dataclass
class Version:
    """What an entrant is made of and how it plays, in a form that is the same in any process."""

    name: str
    source: str = ""  # the name that it was made from, or that it is an entry or an object
    files: dict[str, str] = field(default_factory=dict)  # a hash of each
    state: str | None = None  # a hash of an object's code and data
    answers: list[str] = field(default_factory=list)  # a bot's, in each try-out
    writes: bool = False  # whether it puts files among its own
    mixed: bool = False  # it changed while it played, so its games are never used again
    older: str | None = None  # if an earlier release noted it: the one hash of 0.1, or "" from 0.2

    def change_to(self, now: Version) -> str:
        """How an entrant of its name differs from it, in words. It is empty if they are one."""
        name, old, new = now.name, self.files, now.files
        if self.mixed:
            return f"{name} changed while it played"
        if self.source not in (now.source, ""):
            return f"{name} stood for {self.source} and now stands for {now.source}"
        if edited := [f for f in (old if self.writes else old | new) if old.get(f) != new.get(f)]:
            return f"{name}'s files have changed ({_first_few(edited)})"
        if self.state != now.state or self.older is not None:
            return f"{name}'s weights, settings or code have changed"
        if now.answers and not plays_alike(self.answers, now.answers):
            return f"{name}'s play has changed"
        return ""


def plays_alike(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether two sets of try-outs may be of one bot. `old` has two, and `new` one or two.

    A bot need not repeat itself. So it has changed only if it firmly answers otherwise in more
    positions than it wavers in, or if it has gone from wavering in half of them to none, or back.
    """
    if not set(old).isdisjoint(new) or len(old) < 2 or len(new) < 2:
        return not set(old).isdisjoint(new)
    was, now = (list(map(set, zip(*map(str.split, each), strict=False))) for each in (old, new))
    wavers = [[len(each) > 1 for each in answers] for answers in (was, now)]
    fewer, more = sorted(map(sum, wavers))
    if fewer == 0 and 2 * more >= len(now):
        return False
    unsure = list(map(max, *wavers))
    firm = sum(a != b and not skip for a, b, skip in zip(was, now, unsure, strict=False))
    return firm <= sum(unsure)


@dataclass
class LeagueHistory:
    """What settings.json holds.

    A table keeps its number for good, and its files are named by it. So its games are found again
    whenever the same versions meet in the same order, whoever else is entered.
    """

    settings: dict[str, Any] = field(default_factory=dict)  # which every run must have
    versions: list[Version] = field(default_factory=list)
    tables: list[tuple[int, ...]] = field(default_factory=list)  # of places among the versions
    upgraded: dict[str, Any] = field(default_factory=dict)  # notes on an earlier release's folder
    # The rest is of the latest run.
    entered: list[int] = field(default_factory=list)  # its versions
    scheduled: list[int] = field(default_factory=list)  # its tables
    games: int | None = None  # at each
    records: str | None = None  # their folder, from the one that holds its results
    gauntlet: str | None = None

    @staticmethod
    def read(saved: Mapping[str, Any]) -> LeagueHistory:
        """If it is damaged, a built-in error is raised."""
        found = LeagueHistory(**saved)
        found.settings, found.upgraded = dict(found.settings), dict(found.upgraded)
        found.versions = [Version(**each) for each in saved["versions"]]
        found.tables = list(map(tuple, found.tables))
        places = {place for table in [*found.tables, found.entered] for place in table}
        for numbers, items in (places, found.versions), (found.scheduled, set(found.tables)):
            if not all(type(number) is int and 0 <= number < len(items) for number in numbers):
                raise ValueError("a number is out of range")
        for each in found.versions:
            texts = [each.name, each.source, *each.files.values(), *each.answers]
            if not all(isinstance(text, str) for text in texts):
                raise ValueError("a version is malformed")
        return found

    @property
    def entrants(self) -> dict[str, Version]:
        """Those of the latest run, by name."""
        return {self.versions[place].name: self.versions[place] for place in self.entered}

    def lineup(self, table: int) -> Lineup:
        return tuple(self.versions[place].name for place in self.tables[table])

    def find(self, now: Version) -> int | None:
        """The place of the version that this entrant is. The latest run's are tried first."""
        for place in [*self.entered, *reversed(range(len(self.versions)))]:
            if (was := self.versions[place]).name == now.name and not was.change_to(now):
                return place
        return None

    def followed_by(self, entrants: Iterable[Version], lineups: Iterable[Lineup]) -> LeagueHistory:
        """With one more run. Versions and tables that are new get the next numbers."""
        run, places = replace(self, versions=list(self.versions)), {}
        for version in entrants:
            if (place := self.find(version)) is None:
                place = len(run.versions)
                run.versions.append(version)
            places[version.name] = place
        numbers = {table: number for number, table in enumerate(self.tables)}
        tables = (tuple(places[name] for name in lineup) for lineup in lineups)
        run.scheduled = [numbers.setdefault(table, len(numbers)) for table in tables]
        run.entered, run.tables = list(places.values()), list(numbers)
        return run

    def news(self, last: LeagueHistory) -> dict[str, str]:
        """By name and in words, each version that the run before this one did not have."""
        before, found = last.entrants, {}
        for name, now in self.entrants.items():
            if name not in before:
                found[name] = f"{name} has joined"
            elif before[name] is not now:
                found[name] = before[name].change_to(now) or f"{name} is as it was earlier"
        return found

    def explain(self, last: LeagueHistory, unplayed: Mapping[Lineup, int]) -> Iterator[str]:
        """What has changed since the run before this one, and which tables that costs."""
        names, news = self.entrants, self.news(last)
        for name in (name for name in last.entrants if name not in names):
            yield f"{name} is out, and its games no longer count."
        for name, words in news.items():
            own = sum(name in lineup for lineup in unplayed)
            yield f"{words}: {_tables(own)} to play." if own else f"{words}: its games were kept."
        others = {" v ".join(who): n for who, n in unplayed.items() if news.keys().isdisjoint(who)}
        for is_known, reason in REASONS.items():
            if shown := [who for who, n in others.items() if (n < len(last.tables)) == is_known]:
                yield f"{_tables(len(shown))} to play, {reason}: {_first_few(shown)}."


def table_label(number: int) -> str:
    """How the names begin of a table's files."""
    return f"table-{number:03}-"


def _tables(count: int) -> str:
    return f"{count:,} table{'s' * (count != 1)}"


def _first_few(texts: Sequence[str]) -> str:
    return ", ".join(texts[:SHOWN]) + f" and {len(texts) - SHOWN:,} more" * (len(texts) > SHOWN)


class _CannotStart(CubistError):
    """By the bot's own fault, so the others play without it."""


def try_all(
    roster: Roster, history: LeagueHistory | None, conditions: Conditions, players: int, jobs: int
) -> tuple[dict[Entrant, Version], dict[str, str]]:
    """Start each bot, and leave out any that cannot. Give the versions, and each bot's stderr.

    With no history to compare it with, a version is only a name.
    """
    clock, errors = conditions.clock, {}
    bots = {e: Connection(e.player, clock) for e in roster.given if isinstance(e.player, Bot)}
    if any(each.bot.is_python for each in bots.values()):
        load_engine(), load_states()  # compiled here, and not on a bot's clock
    opening = Game(players, 0, deck=conditions.deck, rules=conditions.rules)
    positions = list(_positions(players, conditions)) if history and bots else []

    def examine(entrant: Entrant, given: Any) -> Version:
        version = version_of(entrant, given) if history else Version(entrant.name)
        if bot := bots.get(entrant):
            before = _data_times(entrant, given) if history else {}
            version.answers.append(_try_out(bot, opening, positions))
            if history and history.find(version) is None:
                bot.take_log()  # that of one try-out is enough
                version.answers.append(_try_out(bot, opening, positions))
                # What it writes by itself would make it a new version in every run.
                for name, _ in before.items() ^ _data_times(entrant, given).items():
                    version.files.pop(name, None)
                    version.writes = True
        return version

    def attempt(entrant: Entrant, given: Any) -> Version | None:
        try:
            return examine(entrant, given)
        except (CubistError, OSError) as error:
            if not isinstance(given, Submission) and not isinstance(error, _CannotStart):
                raise  # a slip of whoever runs the tournament
            errors[entrant.name] = str(error)
            return None

    with ThreadPoolExecutor(jobs) as pool:
        versions = pool.map(attempt, roster.given, roster.given.values())
        found = {each: v for each, v in zip(roster.given, versions, strict=True) if v}
    roster.put_out(errors)
    return found, {entrant.name: bot.take_log() for entrant, bot in bots.items()}


def changes(roster: Roster, names: set[str], history: LeagueHistory) -> dict[str, str]:
    """In words, how any of these has changed. A bot's files are read at each of its starts."""
    found, versions = dict[str, str](), history.entrants
    for entrant, given in roster.given.items():
        name, bot = entrant.name, entrant.player
        if name in names and isinstance(bot, Bot) and (bot.spec or bot.words):
            try:
                found[name] = versions[name].change_to(version_of(entrant, given))
            except (CubistError, OSError):
                found[name] = f"{name}'s files have changed"
    return {name: how for name, how in found.items() if how}


def version_of(entrant: Entrant, given: Any) -> Version:
    """All but a bot's answers. `given` is what the entrant was made from."""
    player, state = entrant.player, None
    if isinstance(given, Submission | ProgramAgent):
        source = ENTRY if isinstance(given, Submission) else given.name
    elif isinstance(given, str | os.PathLike):
        source = parse(given, labelled=True).text
    else:
        source = OBJECT
        try:
            state = fingerprint(player.seeded(0) if isinstance(player, Builtin) else given)
        except Exception:  # an object's own methods can raise anything
            state = fingerprint(vars(player)["python"])  # exact, but it may vary by process
    files = {name: hash_file(path).hex()[:16] for name, path in _files(entrant, given).items()}
    return Version(entrant.name, source, files, state)


def _data_times(entrant: Entrant, given: Any) -> dict[str, int]:
    """When each of its files was written, but for its code."""
    files = _files(entrant, given).items()
    return {n: path.stat().st_mtime_ns for n, path in files if not n.lower().endswith(CODE)}


def _files(entrant: Entrant, given: Any) -> dict[str, Path]:
    """By as little of each path as tells them apart, so that their folder may be moved."""
    found = given.files() if isinstance(given, Submission) else {}
    inside, prefix = {path.resolve() for path in found.values()}, SHARED * bool(found)
    if isinstance(given, str | os.PathLike) and not (name := parse(given, labelled=True)).is_bot:
        file = name.kind != "builtin" and weights_file(name.target)
        paths = [Path(file)] if file else []
    else:
        paths = entrant.player.files() if isinstance(entrant.player, Bot) else []
    for path in (path for path in dict.fromkeys(paths) if path not in inside):
        tails = accumulate(reversed(path.parts), lambda tail, part: f"{part}/{tail}")
        found[next((prefix + t for t in tails if prefix + t not in found), str(path))] = path
    return found


def _positions(players: int, conditions: Conditions) -> Iterator[Game]:
    """The starts of turns, early and late, from games of `planner` against itself."""
    for number in range(GAMES):
        seed = hash_seed("try-out", number)
        game = Game(players, seed, deck=conditions.deck, rules=conditions.rules)
        agent = built_in(ANCHOR)
        for turn in (players * each + number for each in ROUNDS):
            while game.turn < turn and not game.is_over:
                game.play(agent.act(game))
            if not game.is_over:
                yield game.copy()


def _try_out(bot: Connection, opening: Game, positions: Sequence[Game]) -> str:
    """A word for each position. The process then ends, so what it remembers bears on nothing."""
    answers: list[str] = []
    with closing(bot):
        _start(bot, opening)
        for salt, game in enumerate(positions):
            is_late = answers.count(UNANSWERED) >= PATIENCE
            answers.append(UNANSWERED if is_late else _answer(bot, game.copy(), salt))
    return " ".join(answers)


def _start(bot: Connection, game: Game) -> None:
    """A bot must get ready for a game in some seat."""
    for seat in range(game.players):
        try:
            bot.start(game, seat, salt=0)
            if not bot.bot.is_python:
                bot.close()  # a program may expect `end` before the next `start`
            return
        except CubistError as error:
            raise _CannotStart(str(error)) from None
        except Fault as fault:
            reason, words = fault.detail, bot.recover(fault)
            if fault.detail.startswith("it exited") and words.strip():
                reason += f". Its stderr ends: {' '.join(words.split())[-LAST_WORDS:]}"
            if fault.cause == "timeout":
                break
    raise _CannotStart(reason)


def _answer(bot: Connection, game: Game, salt: int) -> str:
    line, turn = list[str](), game.turn
    try:
        bot.start(game, game.current_player, salt)
        shown = game
        while len(line) < MOVES and game.turn == turn and not game.is_over:
            shown = game.copy()
            line.append(str(move := bot.move(game)))
            if game.play(move):
                break
        bot.end(shown, [0.0] * game.players)
    except Fault as fault:
        bot.recover(fault)
        if fault.cause == "timeout":
            return UNANSWERED
        line.append("fault")
    except CubistError:  # it could not be started again
        return UNANSWERED
    return hashlib.sha256(";".join(line).encode()).hexdigest()[:6]
