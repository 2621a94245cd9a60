"""What each move loses against the best play."""

import numpy as np

from cubist_env.kernels.structs import Floats, Ints
from cubist_env.packed import packed
from cubist_env.rules.actions import ACTIONS, END, KIND_OF
from cubist_env.states import states_in

from .solver import optimum
from .tables import SolitaireTables, confined
from .task import workroom_a

_ROUNDING = 1e-9  # above the solver's error, so that equally good moves all cost exactly 0


def action_costs(tables: SolitaireTables, games: Ints) -> Floats:
    """(games, 672): the expected turns lost by each action, or infinity if it is illegal."""
    rows, actions, children = confined(states_in(tables, games)).children()
    after = packed(children).fields
    ends, player = KIND_OF[actions] == END, after["seats"][:, 0]
    dice = np.where(ends[:, None], player["storeroom"], after["tray"])
    turns = np.ones(len(rows))  # for a move that completes the card
    for place in np.unique(after["deck"]):
        deck, rules = tables.variants.listed[place]
        these = (after["deck"] == place) & (player["sculptures"] == 0)
        best = optimum(deck.sculptures[0].shape, rules)
        left = best.turns_left(workroom_a(after)[these], dice[these], after["rolled"][these])
        turns[these] = ends[these] + left
    least = np.full(len(games), np.inf)
    np.minimum.at(least, rows, turns)
    costs, lost = np.full((len(games), ACTIONS), np.inf), turns - least[rows]
    costs[rows, actions] = np.where(lost < _ROUNDING, 0, lost)
    return costs
