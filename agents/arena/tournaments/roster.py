"""Who is entered in a tournament, and which of them cannot start."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Game
from cubist_env.checks import printable, quote

from ...bots.bot import Bot
from ...bots.classes import check_file
from ...bots.host import load_engine, load_states
from ...bots.protocol import Connection
from ...bots.running import stop_bots
from ...names import parse
from ...play.conditions import Conditions
from ...play.entrants import ANCHOR, Entrant, enter
from ...play.workers import cores
from .entries import Entry, read_entries
from .history import History, Version
from .ladder import absence
from .options import Announce
from .tryouts import CannotStart, data_times, fixed_positions, try_out, version_of

Listed = list[Any] | Mapping[str, Any]


class Roster:
    """The agents as they were given, then the entries, and then `planner` if it is not there."""

    def __init__(self, agents: Listed, entries: Path | None, gauntlet: Any, say: Announce) -> None:
        self.given: dict[Entrant, Any] = {}  # each that may still start, and what it was made from
        self.cannot_start: dict[str, str] = {}
        self.stderr: dict[str, str] = {}  # what each bot wrote when it was tried
        self._say = say
        self._add(agents)
        found = [] if entries is None else read_entries(entries)
        self.gauntlet = None if gauntlet is None else self._name_of(gauntlet, found)
        for entry in found:
            self._add_entry(entry)
        if ANCHOR not in map(str.lower, self.names):
            self._add([f"builtin:{ANCHOR}"])

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.given]

    def close(self) -> None:
        stop_bots(entrant.player for entrant in self.given)

    def _add(self, agents: Listed) -> None:
        given = agents.values() if isinstance(agents, Mapping) else agents
        for entrant, agent in zip(enter(agents), given, strict=True):
            if entrant.name in self.names:
                raise CubistError(
                    f"two agents are named {quote(entrant.name)}; enter each once, or name them as "
                    "NAME=AGENT or in a dict"
                )
            if isinstance(entrant.player, Bot) and entrant.player.spec:
                check_file(entrant.player.spec)  # a slip of whoever runs it, not the bot's fault
            self.given[entrant] = agent

    def _name_of(self, agent: Any, entries: list[Entry]) -> str:
        """Of the agent that runs the gauntlet, which joins unless it is there."""
        names = [ANCHOR, *(entry.name for entry in entries), *self.names]
        if isinstance(agent, str):
            by_text = {name.lower(): name for name in names} | {name: name for name in names}
            if name := by_text.get(text := parse(agent).text) or by_text.get(text.lower()):
                return name
        for entrant, given in self.given.items():
            if given is agent or (isinstance(given, str | os.PathLike) and given == agent):
                return entrant.name
        self._add([agent])
        return self.names[-1]

    def _add_entry(self, entry: Entry) -> None:
        if entry.name.lower() in (ANCHOR, *map(str.lower, self.names)):
            return self._fail(f"./{entry.shown}", f"the name {entry.name} is taken; rename it")
        try:
            self.given[entry.entrant()] = entry
        except (CubistError, OSError) as error:
            self._fail(entry.name, str(error))

    def _fail(self, name: str, reason: str) -> None:
        self.cannot_start[name] = reason
        self._say(printable(absence(name, reason)))

    def put_out(self, reasons: Mapping[str, str]) -> None:
        """Leave out these entrants. Those who remain must still make a tournament."""
        for entrant in [each for each in self.given if each.name in reasons]:
            del self.given[entrant]
            self._fail(entrant.name, reasons[entrant.name])
        if self.gauntlet in self.cannot_start:
            raise CubistError(absence(self.gauntlet, self.cannot_start[self.gauntlet]))
        if ANCHOR not in map(str.lower, self.names):
            raise CubistError(f"ratings are measured from {ANCHOR}, but that bot cannot start")
        if len(self.given) < 2:
            why = (f"\n{absence(name, error)}" for name, error in self.cannot_start.items())
            raise CubistError(f"a tournament needs an agent besides {ANCHOR}{''.join(why)}")

    def try_out(
        self, history: History | None, players: int, conditions: Conditions, workers: int | None
    ) -> dict[Entrant, Version]:
        """Start each bot, and leave out any that cannot. With a history, say what each one is."""
        bots = {
            each: Connection(each.player, conditions.clock)
            for each in self.given
            if isinstance(each.player, Bot)
        }
        if any(each.bot.is_python for each in bots.values()):
            load_engine(), load_states()  # compiled here, and not on a bot's clock
        opening = Game(players, 0, deck=conditions.deck, rules=conditions.rules)
        positions = list(fixed_positions(players, conditions)) if history and bots else []
        errors: dict[str, str] = {}

        def examine(entrant: Entrant, given: Any) -> Version:
            version = version_of(entrant, given) if history else Version(entrant.name)
            if entrant in bots:
                before = data_times(entrant, given) if history else {}
                version.answers.append(try_out(bots[entrant], opening, positions))
                if history and history.find(version) is None:
                    bots[entrant].take_log()  # one try-out's is enough
                    version.answers.append(try_out(bots[entrant], opening, positions))
                    # What it writes by itself would make it a new version in every run.
                    for name, _ in before.items() ^ data_times(entrant, given).items():
                        version.files.pop(name, None)
                        version.writes = True
            return version

        def attempt(entrant: Entrant, given: Any) -> Version | None:
            try:
                return examine(entrant, given)
            except (CubistError, OSError) as error:
                if not isinstance(given, Entry) and not isinstance(error, CannotStart):
                    raise
                errors[entrant.name] = str(error)
                return None

        with ThreadPoolExecutor(min(workers or cores(), cores())) as pool:
            versions = pool.map(attempt, self.given, self.given.values())
            found = {each: v for each, v in zip(self.given, versions, strict=True) if v}
        self.stderr = {entrant.name: bot.take_log() for entrant, bot in bots.items()}
        self.put_out(errors)
        return found

    def changes(self, entrants: Iterable[Entrant], history: History) -> dict[str, str]:
        """In words, how any of these has changed. A bot's files are read at each of its starts."""
        found, versions = {}, history.entrants
        for entrant in entrants:
            if isinstance(bot := entrant.player, Bot) and (bot.spec or bot.words):
                try:
                    now = version_of(entrant, self.given[entrant])
                    found[entrant.name] = versions[entrant.name].change_to(now)
                except (CubistError, OSError):
                    found[entrant.name] = f"{entrant.name}'s files have changed"
        return {name: how for name, how in found.items() if how}
