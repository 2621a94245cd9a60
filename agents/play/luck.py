"""The luck of each roll and draw in a game, by any value function.

Luck is the value of what came, less the mean value of all that could have come. Its expectation
is zero whatever the value function says, so a result less its luck is still unbiased. A good
value function makes that difference far less noisy than the result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cubist_env import Game, Move, Record, States
from cubist_env.formats.notation import Outcome
from cubist_env.kernels.structs import Floats, Ints

from ..decisions import after

#: From positions to an array (positions, players) of each seat's chance of winning.
Values = Callable[[States], Floats]
# Imaginary luck, about a seed's worth, that was all real. A weight begins at 1, as the judge says.
TRUST = 0.1


@dataclass(frozen=True)
class Luck:
    """One roll or draw."""

    move: int  # the index in `record.moves` of the move that caused it
    outcome: Outcome  # the dice or a card's id
    change: Floats  # (players,): what it added to each seat's chance of winning


def roll_and_draw(
    states: States, values: Values, uniform: Callable[[Ints, States], Floats]
) -> tuple[States, Floats]:
    """The positions after all the chance that is due, and each seat's luck in it.

    `uniform` is given the rows that wait and their positions, and picks by a number from 0 to 1.
    """
    states, luck = states[:], np.zeros(states.shares.shape)
    while len(due := np.flatnonzero(states.is_chance)):
        rows, odds, outcomes = states.outcomes()
        worth, firsts = values(outcomes), rows.searchsorted(due)
        # Each row's odds sum to 1, so their running sum passes a whole number at each new row.
        drawn = odds.cumsum().searchsorted(np.arange(len(due)) + uniform(due, states[due]))
        drawn = drawn.clip(firsts, np.append(firsts[1:], len(rows)) - 1)
        luck[due] += worth[drawn] - np.add.reduceat(worth * odds[:, None], firsts)
        states[due] = outcomes[drawn]
    return states, luck


def luck_along(record: Record, values: Values) -> list[Luck]:
    """The luck of every roll and draw after the record's first position, in order."""
    games, steps, found, step = list(record.games()), record.moves, [], 0
    due = [index for index, (_, outcomes) in enumerate(steps) if outcomes]
    waiting = States.of(games[index] for index in due).apply([int(steps[i][0]) for i in due])
    # The first roll or draw of every move is valued in one call, then the second, and so on.
    while due:
        rows, odds, afters = waiting.outcomes()
        spans = [slice(*rows.searchsorted([row, row + 1])) for row in range(len(due))]
        settled, real, going = afters[:], [], []
        for index, span in zip(due, spans, strict=True):
            game, (move, outcomes) = games[index], steps[index]
            possible = [outcome for outcome, _ in game.chances(move, outcomes[:step])]
            real.append(span.start + possible.index(outcomes[step]))
            if len(outcomes) > step + 1:
                going.append((index, real[-1]))
                settled[span] = States.of(
                    _settled(game, move, (*outcomes[:step], each), index) for each in possible
                )
        worth = values(settled)
        for index, span, row in zip(due, spans, real, strict=True):
            found.append(Luck(index, steps[index][1][step], worth[row] - odds[span] @ worth[span]))
        due, waiting = [index for index, _ in going], afters[[row for _, row in going]]
        step += 1
    return sorted(found, key=lambda luck: luck.move)


def _settled(game: Game, move: Move, outcomes: Sequence[Outcome], seed: int) -> Game:
    """A fixed seed fills in what the move has still to roll or draw.

    The real outcomes would not do: they depend on the last of these, and would bias it.
    """
    after = game.copy(seed=seed)
    after.play(move, outcomes)
    return after


def total_luck(record: Record, values: Values) -> Floats:
    """(players,): each seat's luck over the whole game, in shares of the win."""
    nothing = np.zeros(len(record.start["players"]))
    return sum((luck.change for luck in luck_along(record, values)), nothing)


def line_worth(game: Game, line: Sequence[Move], values: Values) -> Floats:
    """Each seat's chance after a line, averaged over the roll or draw that ends it."""
    return values(States.of(ended := after(game, line)))[0] - total_luck(ended.record(), values)


def luck_weights(shares: Floats, luck: Floats, earlier_only: bool = False) -> Floats:
    """How much of each seed's luck to subtract, from 0 to 1. Both arrays are (seeds, entrants).

    It is the slope of the shares on the luck over the other seeds or, for a test that may stop
    early, the earlier ones. So it does not depend on the seed's own luck, and adds no bias.
    """

    def others(each: Floats) -> Floats:
        return (each.cumsum(axis=0) if earlier_only else each.sum(axis=0)) - each

    seeds = others(np.ones((len(shares), 1)))
    means = others(shares) / np.maximum(seeds, 1)
    together = (others(shares * luck) - means * others(luck)).sum(axis=1)
    spread = others(luck**2).sum(axis=1)
    return np.clip((together + TRUST) / (spread + TRUST), 0, 1)
