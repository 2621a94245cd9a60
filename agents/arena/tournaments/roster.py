"""Who is entered in a tournament, and which of them cannot start."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Game
from cubist_env.checks import printable, quote

from ...bots.bot import Bot
from ...bots.classes import check_file
from ...bots.host import load_engine, load_states
from ...bots.running import stop_bots
from ...names import parse
from ...play.conditions import Conditions
from ...play.entrants import ANCHOR, Agents, Entrant, enter, listed
from ...play.fingerprints import Version, fingerprint, own_files
from .entries import CODE, Entry, read_entries
from .history import History, change
from .standings import absence
from .tryouts import kept_positions, try_out


class Roster:
    """The agents as they were given, then the entries, and then `planner` if it is not there."""

    def __init__(
        self, agents: Agents, entries: Path | None, gauntlet: Any, say: Callable[[str], object]
    ) -> None:
        self.given: dict[Entrant, Any] = {}  # each that may still start, and what it was made from
        self.cannot_start: dict[str, str] = {}
        self.stderr: dict[str, str] = {}  # what each bot wrote when it was tried
        self._say = say
        self._add(agents := listed(agents))
        found = [] if entries is None else read_entries(entries)
        self.gauntlet = None if gauntlet is None else self._name_of(gauntlet, found)
        for entry in found:
            self._add_entry(entry)
        if ANCHOR not in (entrant.name.lower() for entrant in self.given):
            self._add([f"builtin:{ANCHOR}"])
        self._check_enough()

    @property
    def entrants(self) -> list[Entrant]:
        return list(self.given)

    def _add(self, agents: list[Any] | Mapping[str, Any]) -> None:
        entrants = enter(agents)
        for name, count in Counter(each.name for each in [*self.given, *entrants]).items():
            if count > 1:
                raise CubistError(
                    f"two agents are named {quote(name)}; enter each once, or name them as "
                    "NAME=AGENT or in a dict"
                )
        for entrant in entrants:
            if isinstance(entrant.player, Bot) and entrant.player.spec:
                check_file(entrant.player.spec)  # a slip of whoever runs it, not the bot's fault
        given = agents.values() if isinstance(agents, Mapping) else agents
        self.given |= zip(entrants, given, strict=True)

    def _name_of(self, agent: Any, entries: list[Entry]) -> str:
        """Of the agent that runs the gauntlet, which joins unless it is there."""
        names = [ANCHOR, *(entry.name for entry in entries), *(each.name for each in self.given)]
        if isinstance(agent, str):
            by_text = {name.lower(): name for name in names} | {name: name for name in names}
            if name := by_text.get(text := parse(agent).text) or by_text.get(text.lower()):
                return name
        for entrant, given in self.given.items():
            if given is agent or (isinstance(given, str | os.PathLike) and given == agent):
                return entrant.name
        self._add([agent])
        return self.entrants[-1].name

    def _add_entry(self, entry: Entry) -> None:
        if entry.name.lower() in (ANCHOR, *(each.name.lower() for each in self.given)):
            self._fail(f"./{entry.shown}", f"the name {entry.name} is taken; give it another")
            return
        try:
            self.given[entry.entrant()] = entry
        except (CubistError, OSError) as error:
            self._fail(entry.name, str(error))

    def _fail(self, name: str, reason: str) -> None:
        self.cannot_start[name] = reason
        for entrant in [each for each in self.given if each.name == name]:
            stop_bots([entrant.player])
            del self.given[entrant]
        self._say(printable(absence(name, reason)))

    def put_out(self, reasons: Mapping[str, str]) -> None:
        for entrant in self.entrants:
            if entrant.name in reasons:
                self._fail(entrant.name, reasons[entrant.name])
        self._check_enough()

    def _check_enough(self) -> None:
        if self.gauntlet in self.cannot_start:
            raise CubistError(absence(self.gauntlet, self.cannot_start[self.gauntlet]))
        if ANCHOR not in (entrant.name.lower() for entrant in self.given):
            raise CubistError(f"ratings are measured from {ANCHOR}, but that bot cannot start")
        if len(self.given) < 2:
            why = (f"\n{absence(name, error)}" for name, error in self.cannot_start.items())
            raise CubistError(f"a tournament needs an agent besides {ANCHOR}{''.join(why)}")

    def try_out(
        self, history: History | None, players: int, conditions: Conditions, threads: int
    ) -> dict[Entrant, Version]:
        """Start each bot, and leave out any that cannot. With a history, say what each one is."""
        bots = [each.player for each in self.given if isinstance(each.player, Bot)]
        if any(bot.is_python for bot in bots):
            load_engine(), load_states()  # compiled here, and not on a bot's clock
        opening = Game(players, 0, deck=conditions.deck, rules=conditions.rules)
        positions = list(kept_positions(players, conditions)) if history and bots else []

        def ask(entrant: Entrant, bot: Bot) -> str:
            error, answers, stderr = try_out(bot, conditions.clock, opening, positions)
            self.stderr[entrant.name] = stderr
            if error is not None:
                raise _CannotStart(error)
            return answers

        def examine(entrant: Entrant) -> Version:
            version = fingerprint(self.given[entrant], entrant) if history else {}
            if isinstance(bot := entrant.player, Bot):
                before = self._stamps(entrant) if history else {}
                version["answers"] = [ask(entrant, bot)]
                if history is not None and history.find(version) is None:
                    version["answers"].append(ask(entrant, bot))
                    # What it writes by itself would make it a new version in every run.
                    for name, _ in before.items() ^ self._stamps(entrant).items():
                        version["files"].pop(name, None)
                        version["writes"] = True
            return version

        found, errors = {}, {}
        with ThreadPoolExecutor(threads) as pool:
            for entrant, future in [(each, pool.submit(examine, each)) for each in self.given]:
                try:
                    found[entrant] = future.result()
                except BaseException as error:
                    is_entry = isinstance(self.given[entrant], Entry)
                    if not isinstance(error, (CubistError, OSError) if is_entry else _CannotStart):
                        pool.shutdown(wait=False, cancel_futures=True)
                        raise
                    errors[entrant.name] = str(error)
        self.put_out(errors)
        return found

    def _stamps(self, entrant: Entrant) -> dict[str, int]:
        """When each of its files was written, but for its code."""
        files = own_files(self.given[entrant], entrant).items()
        return {n: path.stat().st_mtime_ns for n, path in files if not n.lower().endswith(CODE)}

    def changed(self, entrant: Entrant, was: Version) -> str:
        """How, in words. A bot's files are read at each of its starts, and may be replaced."""
        if not isinstance(bot := entrant.player, Bot) or not (bot.spec or bot.words):
            return ""
        try:
            return change(was, fingerprint(self.given[entrant], entrant))
        except (CubistError, OSError):
            return f"{entrant.name}'s files have changed"


class _CannotStart(CubistError):
    pass
