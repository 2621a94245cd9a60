"""A player who follows docs/guides/strategy.md, and nothing else. Try it:

cubist evaluate examples/bots/guide.py:Guide planner

It goes through the ways to play its turn that the guide's rules allow, and takes the best count.
"""

import numpy as np

from cubist_env import States, cubist_v0

KINDS = cubist_v0.action_map().kind
BRINGS_A_DIE = (1, 2, 6)  # the effects gain, choose and copy
MOST_POSITIONS = 15  # of one turn at each step


def count(f):
    """The guide's count after each move, from its features."""
    total = f["lead"] + 2 * f["sculptures"] + 3 * (f["sculptures"] >= 4)
    total += 2 * f["bonus_dice"] + f["museum_fits"] / 4
    total += (2 * f["room_dice"] + np.minimum(f["room_dice"], 2)).sum(1) / 3
    total += f["held"] + f["held_faces"] / 3 + f["held_middle"] / 10
    total += f["bids"] / 4 - 3.5 * f["rival_bids"]
    total -= np.where(f["first_promise"] > 0, f["first_missing"], 6) / 4
    for name, weight in (("first", 1), ("second", 1 / 2), ("third", 1 / 4)):
        card = (f[f"{name}_promise"] > 0) * (f[f"{name}_points"] + 4 + 3 * f[f"{name}_bonus"])
        share = 0.3 * (2 / 3) ** f[f"{name}_short"] * np.where(f[f"{name}_rival"] <= 1, 3 / 4, 1)
        share += (2 / 3) ** f[f"{name}_unaided"] / 8 + f[f"{name}_faces"] / 80
        total += weight * card * share
    return total + 1000 * f["result"]


def is_allowed(kinds, f):
    """The guide's rules for bids and the museum. The sensible mask has that for abandoning."""
    bid = (f["bonus_spent"] == 0) & (np.isin(f["effect"], BRINGS_A_DIE) | (f["outbids"] > 0))
    museum = (f["rival_sculptures"] >= 3) | (f["sculptures"] >= 4) | (f["result"] > 0)
    return np.select(
        [kinds == "bid", kinds == "museum", kinds == "fix"], [bid, museum, False], True
    )


class Guide:
    def plan_batch(self, states: States, seeds: np.ndarray) -> list[list[int]]:
        best = [(-np.inf, [])] * len(states)
        games, lines, turns = np.arange(len(states)), [[]] * len(states), states.turn
        while len(states):
            rows, actions, features = states.move_features("sensible")
            fields = cubist_v0.split(features.astype(float))
            counts = count(fields) - 100 * (is_barred := ~is_allowed(KINDS[actions], fields))
            after, owners = states[rows].apply(actions), games[rows]
            stops = after.is_chance | after.is_over | (after.turn != turns[owners])
            for at in np.flatnonzero(stops):
                if counts[at] > best[owners[at]][0]:
                    best[owners[at]] = counts[at], [*lines[rows[at]], actions[at]]
            # Of the turns that go on, each game keeps its most promising, and none twice.
            going = np.flatnonzero(~stops & ~is_barred)
            going = going[np.unique(after.keys()[going] + owners[going].astype("u8"), True)[1]]
            going = going[np.lexsort((-counts[going], owners[going]))]
            going = going[
                np.arange(len(going)) - owners[going].searchsorted(owners[going]) < MOST_POSITIONS
            ]
            states, games = after[going], owners[going]
            lines = [[*lines[rows[at]], actions[at]] for at in going]
        return [line for _, line in best]
