"""One game with users' bots at the table, move by move, and the forfeits that end some."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from cubist_env import Game, Record
from cubist_env.engine import leading_seats
from cubist_env.formats.packing import members_of
from cubist_env.seeds import hash_seed

from ..outside.process import Fault
from ..outside.protocol import Connection
from ..players.builtin import Builtin
from ..registry import make
from .runner import agent_seeds

STAND_IN = "greedy"


@dataclass(frozen=True)
class Forfeit:
    """A game that a bot lost by its own fault."""

    agent: str
    game: int  # the game's number in its match, which also names its record
    seat: int
    cause: str
    detail: str
    position: dict[str, Any]
    stderr: str  # the end of it
    table: int | None = None  # in a tournament

    def describe(self, count: int) -> str:
        """As the first of `count` of its kind."""
        games, first = ("1 game", "In") if count == 1 else (f"{count:,} games", "First in")
        where = f"game {self.game}, seat {self.seat}"
        if self.table is not None:
            where = f"table {self.table}, {where}"
        return f"{self.agent} forfeited {games} ({self.cause}). {first} {where}: {self.detail}"


def first_of_each_kind(forfeits: Sequence[Forfeit]) -> list[tuple[Forfeit, int]]:
    """For each agent and cause, the first forfeit and how many there were."""
    kinds: dict[tuple[str, str], list[Forfeit]] = {}
    for forfeit in forfeits:
        kinds.setdefault((forfeit.agent, forfeit.cause), []).append(forfeit)
    return [(kind[0], len(kind)) for kind in kinds.values()]


class Referee:
    """Plays `game` to its end, or to the round limit, or until one player is left."""

    def __init__(
        self, game: Game, number: int, names: Sequence[str], seats: Sequence[Builtin | Connection]
    ) -> None:
        self.game, self.number, self.names = game, number, names
        self.seats = list(seats)
        self.forfeits: list[Forfeit] = []

    def play(self, seed: int, max_rounds: int) -> None:
        game = self.game
        for seat, player in enumerate(self.seats):
            if isinstance(player, Builtin):
                self.seats[seat] = player.seeded(agent_seeds(np.array([seed]), seat).item())
                continue
            try:
                # Not made from the seed, so that it tells the bot nothing about the dice.
                player.start(game, seat, salt=hash_seed("salt", self.number, seat))
            except Fault as fault:
                self._forfeit(seat, player, fault)
        while not self.is_decided and game.turn < max_rounds * game.players:
            seat = game.current_player
            player = self.seats[seat]
            if isinstance(player, Builtin):
                game.play(player.act(game.copy()))
                continue
            try:
                game.play(player.move(game))
            except Fault as fault:
                self._forfeit(seat, player, fault)
        for player in self.seats:
            if isinstance(player, Connection):
                player.end(game, self.shares)

    def _forfeit(self, seat: int, bot: Connection, fault: Fault) -> None:
        where = (self.names[seat], self.number, seat)
        position, stderr = self.game.to_dict(), bot.recover(fault)
        self.forfeits.append(Forfeit(*where, fault.cause, fault.detail, position, stderr))
        self.seats[seat] = cast(Builtin, make(STAND_IN, seed=self.number))

    @property
    def is_decided(self) -> bool:
        return self.game.is_over or self.game.players - len(self.forfeits) < 2

    @property
    def shares(self) -> list[float]:
        """Each seat's share of the win. If every seat has forfeited, nobody has any."""
        judged = copy.deepcopy(self.game)
        seats = judged._state["seats"]
        for forfeit in self.forfeits:
            seats["points"][forfeit.seat], seats["museum_dice"][forfeit.seat] = -1, 0
        winners = members_of(leading_seats(judged._states))
        return [1 / len(winners) if seat in winners else 0.0 for seat in range(self.game.players)]

    def record(self) -> Record:
        lost = [
            {"seat": lost.seat, "turn": lost.position["turn"], "cause": lost.cause}
            for lost in self.forfeits
        ]
        return self.game.record(names=self.names, notes={"forfeits": lost} if lost else None)
