"""A network on the planes, whose layers are shared by all moves, and by all workrooms and cards.

cubist train --network examples/expert_iteration.py:Network --optimizer soap --minutes 55
"""

import numpy as np
import torch
from torch.nn import Linear, Module, ReLU, Sequential

from cubist_env.cubist_v0 import SUMMARY_SIZE, action_map, split

MOVES, AT = action_map(), split(np.arange(922))  # where each field is in the vector
ROOM = np.column_stack([AT[name] for name in ("room_dice", "dead", "finished", "progress")])
DIE = np.vstack([AT[name] for name in ("hand", "bonus_values", "wanted", "museum_wants")]).T
CARD = [AT[name] for name in ("progress", "threat", "card_worth", "card_dice", "card_rewards")]
PAIR = np.stack(np.broadcast_arrays(*CARD, AT["progress"][::-1], AT["room_dice"][:, None]), 2)
CELL = SUMMARY_SIZE + np.arange(1500).reshape(2, 30, 25).swapaxes(1, 2).reshape(50, 30)
PARTS = [(ROOM, MOVES.room), (DIE, MOVES.value - 1), (AT["effects"], MOVES.slot)]
PARTS += [(CELL, np.where(MOVES.cell < 0, -1, 25 * MOVES.room + MOVES.cell))]
# Where each action's inputs are in a position's row. A part that it lacks reads the last, a zero.
PLACES = np.hstack([np.where(at[:, None] < 0, -1, table[at]) for table, at in PARTS])
CODES = np.unique(np.where(MOVES.kind == "end", range(672), MOVES.kind), return_inverse=True)[1]


def layers(inputs, width, *more):
    return Sequential(Linear(inputs, width), *([ReLU(), *layers(width, *more)] if more else []))


class Network(Module):
    def __init__(self, width=64):
        super().__init__()
        self.move, self.code = Linear(PLACES.shape[1], width), Linear(CODES.max() + 1, width)
        self.table, self.score = layers(SUMMARY_SIZE, width, width), layers(width, width // 2, 1)
        self.pair, self.seat = layers(11, 32, 24), layers(SUMMARY_SIZE + 48, 2 * width, 32, 1)

    def observe(self, states, seat=None):
        seen, device = states.observe(seat, "planes"), self.move.weight.device
        parts = seen["vector"][:, :SUMMARY_SIZE], seen["planes"][:, :60].reshape(-1, 2, 30, 25)
        return [torch.as_tensor(part, device=device) for part in parts]

    def priors(self, states):
        (summary, rooms), mask = self.observe(states), states.action_mask("sensible")
        flat = torch.cat([summary, rooms.flatten(1), 0 * summary[:, :1]], 1)
        (rows, actions), logits = mask.nonzero(), flat.new_full(mask.shape, -1e9)
        hidden = self.move(flat[rows[:, None], PLACES[actions]]) + self.table(summary)[rows]
        hidden += self.code(torch.eye(CODES.max() + 1).to(flat))[CODES[actions]]
        logits[rows, actions] = self.score(hidden.relu())[:, 0]
        return logits.softmax(1)

    def values(self, states):
        seats = [seat % states.players for seat in range(states.players.max())]
        return torch.cat([self.worth(*self.observe(states, seat)) for seat in seats], 1).softmax(1)

    def worth(self, summary, rooms):
        # By workroom and card: which values, held dice and bonus dice fit a cell that it lacks.
        helps = (rooms[:, :, 18:21] @ rooms[:, :, 5:18].mT).sign()
        counts = [part.sum(3, True) / 2 for part in (*helps.split(6, 3), rooms[:, :, 21:24].sign())]
        pairs = self.pair(torch.cat([3 * summary[:, PAIR], *counts], 3)).relu()
        return self.seat(torch.cat([summary, pairs.amax(2).sum(1), pairs.sum((1, 2))], 1))
