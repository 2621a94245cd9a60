"""The one game loop. Python is visited once a line for all the games that wait on a player."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from cubist_env import Game, Record, Rules
from cubist_env.envs.options import round_limit
from cubist_env.envs.stepping import Lines, follow_lines
from cubist_env.envs.tables import Tables
from cubist_env.formats.decks import DeckLike
from cubist_env.game import history_of
from cubist_env.kernels.structs import Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.options import as_rules
from cubist_env.rules.state import POSITION_START, SEATS
from cubist_env.seeds import derive_seeds, hash_seed
from cubist_env.states import states_in

from ..players.agent import HasLines, first_line_seeds
from ..players.builtin import Builtin
from ..players.lines import after_lines, joined_lines
from ..players.users import as_player

CALLER = -1  # in a seat whose moves come from outside the runner
_AGENT_SEEDS = 1 << 32  # a salt that no row of a batch reaches


def game_seeds(seed: int, numbers: Iterable[int]) -> list[int]:
    """The seeds of a run's games. Runs with different `seed` have no game in common."""
    return [hash_seed("game", seed, number) for number in numbers]


def agent_seeds(game_seeds: Any, seat: Ints | int) -> Ints:
    """The seed of the agent in a seat of each game."""
    return derive_seeds(game_seeds, _AGENT_SEEDS + seat)


class Runner:
    """Plays games among any players. Each game depends on its own seed alone.

    Others hook in by standing among the `players`, as the referee does, or the `watchers`, or with
    another `ask` or `follow`. A player may change `seated` or stop a game, and gives such a game
    the length NONE.
    """

    def __init__(self, tables: Tables, players: Sequence[HasLines]) -> None:
        self.tables, self.players = tables, list(players)
        self.watchers: list[Callable[[Ints, Lines, Ints], None]] = []
        self.seated = np.zeros((len(tables.rows), SEATS), np.int64)  # places among the players
        self.seeds = np.zeros((len(tables.rows), SEATS), np.int64)  # for each seat's next line

    def seat(self, games: Ints, places: Any) -> None:
        """Begin games that have just been dealt, with these players in the seats."""
        self.seated[games, : np.shape(places)[-1]] = places
        seeds = self.tables.fields["seed"][games, None]
        self.seeds[games] = first_line_seeds(agent_seeds(seeds, np.arange(SEATS)))

    def run(self, games: Ints) -> None:
        """Play until each of these games has stopped, or waits for the caller."""
        current = self.tables.fields["current"]
        seated, seeds = self.seated.ravel(), self.seeds.ravel()
        while True:
            games = games[self.tables.running()[games]]
            seats = SEATS * games + current[games]
            movers = seated[seats]
            if not (places := sorted((moving := set(movers.tolist())) - {CALLER})):
                return
            # A call costs a compiled agent little, so it goes first and the others get more rows.
            compiled = [place for place in places if isinstance(self.players[place], Builtin)]
            for place in compiled or places:
                own = movers == place if len(moving) > 1 else slice(None)
                line_seeds = seeds[seats[own]]
                seeds[seats[own]] = line_seeds + 1
                waiting = games[own]
                self.follow(waiting, *self.ask(place, waiting, line_seeds))

    def ask(self, place: int, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        return self.players[place].lines(self.tables, games, seeds)

    def whole_lines(self, place: int, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        """As `ask`, but a player that gives a move at a time is asked on, with no move made."""
        player, tables = self.players[place], self.tables
        (lines, lengths), roots = player.lines(tables, games, seeds), states_in(tables, games)
        while True:
            after = after_lines(roots, lines, lengths)
            is_due = (packed(after).fields["rolled"] != 0) & ~after.is_over & ~after.is_chance
            if not len(due := np.flatnonzero(is_due & (lengths > 0))):
                return lines, lengths
            source = Packed(tables.states.copy(), tables.variants)
            source.states[games[due], POSITION_START:] = packed(after).states[due, POSITION_START:]
            more = player.lines(source, games[due], derive_seeds(seeds[due], lengths[due]) >> 1)
            lines, lengths = joined_lines(lines, lengths, due, *more)

    def follow(self, games: Ints, lines: Lines, lengths: Ints) -> None:
        """Play legal lines, with the rolls and draws that they bring."""
        follow_lines(self.tables.states, self.tables.variants.cards, games, lines, lengths)
        for watcher in self.watchers:
            watcher(games, lines, lengths)


class Played:
    """Watches a runner's games from their start. Those that are cut off are decided by score."""

    def __init__(self, runner: Runner) -> None:
        self._tables = tables = runner.tables
        self._first = Packed(tables.states.copy(), tables.variants)
        self._lines: list[tuple[Ints, Lines, Ints]] = []
        self._actions: dict[int, list[int]] = defaultdict(list)  # by row, once a record is wanted
        runner.watchers.append(self._note)

    def _note(self, games: Ints, lines: Lines, lengths: Ints) -> None:
        self._lines.append((games, lines[:, : max(lengths.tolist())].copy(), lengths))

    @property
    def scores(self) -> Ints:
        return self._tables.scores(self._tables.rows)

    @property
    def shares(self) -> Any:
        return self._tables.shares(self._tables.rows)

    @property
    def truncated(self) -> Any:
        return self._tables.fields["over"] == 0

    @property
    def turns(self) -> Any:
        return self._tables.fields["turn"].copy()

    def record(
        self, index: int, names: Sequence[str] | None = None, notes: dict[str, Any] | None = None
    ) -> Record:
        game = self._tables.game(self._tables.row_number(index), self._first)
        for noted in self._lines:
            for row, line, length in zip(*(part.tolist() for part in noted), strict=True):
                self._actions[row] += line[: max(length, 0)]
        self._lines.clear()
        history_of(game).extend(self._actions[index])
        return game.record(names, notes)


def play_games(
    agents: Sequence[Any],
    seeds: Sequence[int],
    *,
    deck: DeckLike = None,
    rules: Rules | None = None,
    max_rounds: int | None = 60,
    start: Game | None = None,
) -> Played:
    """A game for each seed, with one agent a seat, from a deal or from the position of `start`."""
    deck, rules = (deck, as_rules(rules)) if start is None else (start.deck, start.rules)
    tables = Tables(len(seeds), len(agents), [deck], rules, round_limit(max_rounds))
    tables.reset(seeds, start)
    played = Played(runner := Runner(tables, list(map(as_player, agents))))
    runner.seat(tables.rows, [agents.index(agent) for agent in agents])
    runner.run(tables.rows)
    return played
