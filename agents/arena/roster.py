"""Who is entered in a tournament, and which of them cannot start."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Game
from cubist_env.messages import printable, quote

from ..outside.bots import Bot
from ..outside.classes import check_file
from ..outside.host import load_engine, load_states
from ..outside.process import Fault
from ..outside.protocol import Connection
from ..outside.running import connected, stop_bots
from .entrants import ANCHOR, Agents, Conditions, Entrant, enter, listed
from .entries import Entry, read_entries
from .fingerprints import Fingerprint, fingerprint

LAST_WORDS = 300  # characters of stderr in the reason why a program cannot start


class Roster:
    """The agents as they were given, then the entries, and then `planner` if it is not there."""

    def __init__(
        self, agents: Agents, entries: Path | None, gauntlet: Any, say: Callable[[str], object]
    ) -> None:
        self.given: dict[Entrant, Any] = {}  # each that may still start, and what it was made from
        self.cannot_start: dict[str, str] = {}
        self.stderr: dict[str, str] = {}  # what each bot wrote when it was tried
        self._tried: set[Entrant] = set()
        self._say = say
        self._add(agents := listed(agents))
        found = [] if entries is None else read_entries(entries)
        self.gauntlet = None if gauntlet is None else self._name_of(gauntlet, found)
        for entry in found:
            self._add_entry(entry)
        if ANCHOR not in (entrant.name.lower() for entrant in self.given):
            self._add([ANCHOR])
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
            if name := by_text.get(agent.strip()) or by_text.get(agent.strip().lower()):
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
        self._say(printable(f"{name} cannot start: {reason}"))

    def _check_enough(self) -> None:
        if self.gauntlet in self.cannot_start:
            raise CubistError(f"{self.gauntlet} cannot start: {self.cannot_start[self.gauntlet]}")
        if ANCHOR not in (entrant.name.lower() for entrant in self.given):
            raise CubistError(f"ratings are measured from {ANCHOR}, but that bot cannot start")
        if len(self.given) < 2:
            why = (f"\n{name} cannot start: {error}" for name, error in self.cannot_start.items())
            raise CubistError(f"a tournament needs an agent besides {ANCHOR}{''.join(why)}")

    def fingerprints(self) -> dict[Entrant, Fingerprint]:
        """An entry whose files cannot be read is left out from here on."""
        found = {}
        for entrant, given in list(self.given.items()):
            try:
                found[entrant] = fingerprint(given, entrant)
            except (CubistError, OSError) as error:
                if not isinstance(given, Entry):
                    raise
                self._fail(entrant.name, str(error))
        self._check_enough()
        return found

    def try_out(
        self, entrants: Iterable[Entrant], players: int, conditions: Conditions, threads: int
    ) -> bool:
        """Start each of these bots, once in a run, and leave out any that cannot. True if none."""
        bots = [e for e in entrants if isinstance(e.player, Bot) and e not in self._tried]
        self._tried.update(bots)
        if any(isinstance(each.player, Bot) and each.player.is_python for each in bots):
            load_engine(), load_states()  # compiled here, and not on a bot's clock
        game = Game(players, 0, deck=conditions.deck, rules=conditions.rules)
        entered = len(self.given)
        with ThreadPoolExecutor(threads) as pool:
            trials = pool.map(partial(_start, game, conditions), bots)
            for entrant, (reason, stderr) in zip(bots, trials, strict=True):
                self.stderr[entrant.name] = stderr
                if reason is not None:
                    self._fail(entrant.name, reason)
        self._check_enough()
        return len(self.given) == entered


def _start(game: Game, conditions: Conditions, entrant: Entrant) -> tuple[str | None, str]:
    """Why a bot cannot get ready for a game in any seat, or None if it can; and its stderr."""
    with connected([entrant.player], conditions.clock) as (bot,):
        assert isinstance(bot, Connection)
        for seat in range(game.players):
            try:
                bot.start(game, seat, salt=0)
                if not bot.bot.is_python:
                    bot.close()  # a program may expect `end` before the next `start`
                return None, bot.take_log()
            except CubistError as error:
                reason = str(error)
                break
            except Fault as fault:
                reason, words = fault.detail, bot.recover(fault)
                if fault.detail.startswith("it exited") and words.strip():
                    reason += f". Its stderr ends: {' '.join(words.split())[-LAST_WORDS:]}"
                if fault.cause == "timeout":
                    break
        bot.close(0)
        return reason, bot.take_log()
