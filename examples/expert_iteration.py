"""Expert iteration for a small network on the planes. Cubist's loop does all the training.

    cubist train --network examples/expert_iteration.py:Network --optimizer soap --minutes 55

An action is scored from the planes at its own cell, as by a 1 × 1 convolution, and from what the
summary says of its workroom, dice and artist. So what is learnt of one move holds for its like.
"""

import numpy as np
import torch
from torch.nn import Linear, Module, ReLU, Sequential

from cubist_env import Move, cubist_v0
from cubist_env.cubist_v0 import ROOM_PLANES, SUMMARY_SIZE

MOVES, AT = cubist_v0.action_map(), cubist_v0.split(np.arange(922))
ROOM = np.column_stack([AT[name] for name in ("room_dice", "dead", "finished", "progress")])
DIE = np.vstack([AT[name] for name in ("hand", "bonus_values", "wanted", "museum_wants")]).T
ARTIST = np.column_stack([AT[name] for name in ("effects", "costs", "rival_bids")])
CELL = SUMMARY_SIZE + np.arange(2 * ROOM_PLANES * 25).reshape(2, ROOM_PLANES, 25).swapaxes(1, 2)
SECOND = np.array([int((m.kind == "end" and str(m)[6:]) or 0) for m in map(Move.parse, range(672))])
PARTS = [(ROOM, MOVES.room), (DIE, MOVES.value - 1), (DIE, SECOND - 1), (ARTIST, MOVES.slot)]
PARTS += [(CELL.reshape(50, -1), np.where(MOVES.cell < 0, -1, 25 * MOVES.room + MOVES.cell))]
# Where each action's inputs are in a position's row. A part that it lacks reads the last, a zero.
PLACES = np.hstack([np.where(at[:, None] < 0, -1, table[at]) for table, at in PARTS])
CODES = np.hstack([part[:, None] == np.unique(part) for part in (MOVES.kind, MOVES.value, SECOND)])


def layers(inputs, width, *more):
    return Sequential(Linear(inputs, width), *([ReLU(), *layers(width, *more)] if more else []))


class Network(Module):
    def __init__(self, width=64):
        super().__init__()
        self.move = Linear(PLACES.shape[1] + CODES.shape[1], width)
        self.table = layers(SUMMARY_SIZE, width, width)
        self.score = layers(width, width // 2, 1)
        self.seat = layers(SUMMARY_SIZE, 2 * width, width, 1)

    def priors(self, states):
        seen, mask = states.observe(observation="planes"), states.action_mask("sensible")
        summary, planes = seen["vector"][:, :SUMMARY_SIZE], seen["planes"].reshape(len(mask), -1)
        flat = np.hstack([summary, planes, 0 * planes[:, :1]])
        rows, actions = np.divmod(np.flatnonzero(mask), 672)
        inputs = np.hstack([flat[rows[:, None], PLACES[actions]], CODES[actions]])
        hidden = self.move(self.tensor(inputs)) + self.table(self.tensor(summary))[rows]
        logits = hidden.new_full(mask.shape, -1e9)
        logits[rows, actions] = self.score(hidden.relu())[:, 0]
        return logits.softmax(1)

    def values(self, states):
        seats = [seat % states.players for seat in range(states.players.max())]
        views = [states.observe(seat, "planes")["vector"][:, :SUMMARY_SIZE] for seat in seats]
        return self.seat(self.tensor(np.stack(views, 1)))[:, :, 0].softmax(1)

    def tensor(self, array):
        return torch.from_numpy(array).to(self.move.weight.device)
