"""Depth: the close lines of a turn are played on through the opponents' turns and the rolls.

Each further depth ends one round later, with the mover's best ending there. As with GNU
Backgammon's move filters, each pass takes fewer lines than the last. All lines meet the same
made-up luck, in which every 36 trials have each roll once at each turn.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cubist_env.envs.stepping import Lines
from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import view
from cubist_env.kernels.structs import Bytes, Floats, Ints
from cubist_env.packed import Packed
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import Cards, State
from cubist_env.rules.transitions import (
    NOTHING,
    ROLL,
    chance_due,
    dice_to_roll,
    resolve,
    seeded_outcome,
)
from cubist_env.seeds import derive_seeds

from ..lines import Found


class _Pass(NamedTuple):
    depth: int
    lines: int  # at most
    margin: float  # of the best, in log-odds
    trials: int


_PASSES = [
    _Pass(2, 8, 0.5, 36),
    _Pass(2, 3, 0.15, 72),
    _Pass(3, 3, 0.08, 432),
    _Pass(4, 2, 0.05, 1728),
]
MAX_DEPTH = _PASSES[-1].depth
_RIVAL_BUDGET, _OWN_BUDGET = 6, 12
_TRUST = 6  # the trials that the network's own figure counts as
_DECIDED = 0.005

#: Searches some rows with a budget.
Search = Callable[[Packed, Ints, int], Found]


def look_ahead(search: Search, root: Packed, found: Found, ranks: Floats, depth: int) -> Ints:
    """Order a position's lines, which come best first. Those that it tries get new chances."""
    seat, order = int(root.fields["current"][0]), np.arange(len(ranks))
    chances, ranks, weight, first = found.chosen, ranks.copy(), _TRUST, 0
    # Lines that the network cannot tell apart are all but the same.
    close = np.sort(np.unique(chances[:, seat], return_index=True)[1])
    for each in _PASSES:
        close = close[ranks[close] >= ranks[close[0]] - each.margin][: each.lines]
        if (
            each.depth > depth
            or len(close) < 2
            or abs(chances[close[0], seat] - 0.5) > 0.5 - _DECIDED
        ):
            break
        trials = np.arange(first, first := first + each.trials)
        means = _play_on(search, root, found.lines[close], found.lengths[close], trials, each.depth)
        share = each.trials / (weight := weight + each.trials)
        own = means[:, seat].clip(_DECIDED / 10, 1 - _DECIDED / 10)
        ranks[close] += share * (np.log(own / (1 - own)) - ranks[close])
        chances[close] += share * (means - chances[close])
        close = close[np.argsort(-ranks[close], kind="stable")]
        order = np.concatenate([close, order[~np.isin(order, close)]])
    return order


def _play_on(
    search: Search, root: Packed, lines: Lines, lengths: Ints, trials: Ints, depth: int
) -> Floats:
    """Each seat's mean chance after each line."""
    table = Packed(root.states.repeat(len(lines) * len(trials), 0), root.variants)
    fields, first_turn, players = table.fields, root.fields["turn"][0], root.fields["players"][0]
    fields["seed"], fields["artist_draws"] = np.tile(trials, len(lines)), 0
    turns = np.arange(1 + players * (depth - 1))[:, None]
    rolls = (
        derive_seeds(turns, trials).reshape(len(turns), -1, 36).argsort().reshape(len(turns), -1)
    )
    rolls, games, chances = np.tile(rolls, len(lines)), table.rows, np.zeros((len(table.rows), 4))
    lines, lengths = lines.repeat(len(trials), 0), lengths.repeat(len(trials))
    while len(games):
        _follow(table.states, table.variants.cards, games, lines, lengths, rolls, first_turn)
        is_last = (fields["turn"][games] - first_turn == turns[-1]) | (fields["over"][games] != 0)
        if len(last := games[is_last]):
            chances[last] = search(table, last, _OWN_BUDGET).best
        games = games[~is_last]
        lines, lengths, *_ = search(table, games, _RIVAL_BUDGET)
    return chances.reshape(-1, len(trials), 4).mean(1)


@entry
def _follow(
    states: Bytes, decks: Bytes, games: Ints, lines: Lines, lengths: Ints, rolls: Ints, first: int
) -> None:
    """`rolls` is by turn from the `first`, and by game. Other luck comes from each game's seed."""
    for index, game in enumerate(games):
        state = view(states[game], State)
        cards = view(decks[state.deck], Cards)
        for step in range(lengths[index]):
            make_move(state, cards, lines[index, step])
        chance = chance_due(state)
        while chance != NOTHING:
            outcome, pair = seeded_outcome(state, cards, chance), rolls[state.turn - first, game]
            if chance == ROLL and dice_to_roll(state, cards) == 2:
                outcome = pair // 6 + 1 | pair % 6 + 1 << 3
            resolve(state, cards, chance, outcome)
            chance = chance_due(state)
