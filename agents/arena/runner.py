"""Whole games between built-in agents. Python is visited once a line for a block of games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cubist_env import CubistError, Game, Record
from cubist_env.engine import Array, Tables, follow_lines, round_limit
from cubist_env.formats.decks import DeckLike
from cubist_env.seeds import derive_seeds

from ..players.builtin import Builtin, first_line_seeds

_AGENT_SEEDS = 1 << 32  # a salt that no row of a batch reaches


def agent_seeds(game_seeds: Array, seat: Array | int) -> Array:
    """The seed of the agent in a seat of each game."""
    return derive_seeds(game_seeds, _AGENT_SEEDS + seat)


class Played:
    """Games played to their end. Those cut off at the round limit are decided by score."""

    def __init__(self, tables: Tables, agents: Sequence[Builtin]) -> None:
        if not all(isinstance(agent, Builtin) for agent in agents):
            raise CubistError("only built-in agents and weights files play at compiled speed")
        self._tables, self._first = tables, tables.states.copy()
        self._lines: list[tuple[Array, Array, Array]] = []
        fields = tables.fields
        line_seeds = [
            first_line_seeds(agent_seeds(fields["seed"], seat)) for seat in range(len(agents))
        ]
        while (running := tables.running()).any():
            for seat, agent in enumerate(agents):
                if len(games := (running & (fields["current"] == seat)).nonzero()[0]):
                    lines, lengths = agent.plan(
                        tables.states, tables.decks, games, line_seeds[seat][games]
                    )
                    follow_lines(tables.states, tables.decks, games, lines, lengths)
                    line_seeds[seat][games] += 1
                    self._lines.append((games, lines[:, : lengths.max()].copy(), lengths))
                    running = tables.running()
        self.scores = fields["seats"]["points"][:, : len(agents)].astype(np.int64)
        self.shares = tables.shares()
        self.truncated = fields["over"] == 0
        self.turns = fields["turn"].copy()

    def record(
        self, index: int, names: Sequence[str] | None = None, notes: dict[str, Any] | None = None
    ) -> Record:
        game = self._tables.game(self._tables.row_number(index), self._first)
        for games, lines, lengths in self._lines:
            place = games.searchsorted(index)
            if place < len(games) and games[place] == index:
                game._history += lines[place, : lengths[place]].tolist()
        return game.record(names, notes)


def play_games(
    agents: Sequence[Builtin],
    seeds: Sequence[int],
    *,
    deck: DeckLike = None,
    neighbours: str = "all",
    mirrors: bool = False,
    max_rounds: int | None = 60,
) -> Played:
    """A game for each seed, with one agent a seat. Each depends on its own seed alone."""
    tables = Tables(len(seeds), len(agents), [deck], neighbours, mirrors, round_limit(max_rounds))
    tables.reset(seeds)
    return Played(tables, agents)


def play_out(
    agents: Sequence[Builtin], game: Game, seeds: Sequence[int], *, max_rounds: int | None = 60
) -> Played:
    """The rest of a game, once with the luck of each seed."""
    rules = game.deck, game.neighbours, game.mirrors, round_limit(max_rounds)
    tables = Tables(len(seeds), len(agents), *rules)
    tables.reset(seeds, game)
    return Played(tables, agents)
