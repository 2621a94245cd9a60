"""The workrooms that fit a card, found by making the engine's own moves.

Two workrooms are of one *kind* if the same values lead from them to the same kinds. They then take
equally long to finish. That merges a shape with its turns, and with many others too.
"""

from typing import Any, NamedTuple

import numpy as np

from cubist_env import Rules, States
from cubist_env.formats.decks import Sculpture
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Ints
from cubist_env.packed import packed
from cubist_env.seeds import derive_seeds

from .task import BUILDS, deck_of, workroom_a

FINISHED = 0  # the kind of a workroom that has the card's shape

_BUILDS = np.flatnonzero(BUILDS)
_FACES = np.array([MOVES[action].value for action in _BUILDS]) - 1
_AT_ONCE = 1024  # workrooms, since each build on one takes a whole state


class Workrooms(NamedTuple):
    keys: Ints  # of every workroom that fits, sorted
    kinds: Ints  # by place among the keys
    builds: Ints  # rows of a kind, a face from 0 to 5, and a kind that this can lead to
    empty: int  # the last kind

    def kinds_of(self, rooms: Any) -> Ints:
        """One that does not fit can only be abandoned, which is free, so it counts as empty."""
        keys = _keys(rooms)
        places = self.keys.searchsorted(keys) % len(self.keys)
        return np.where(self.keys[places] == keys, self.kinds[places], self.empty)


class _Stage(NamedTuple):
    """The workrooms of so many dice, and the builds on them."""

    keys: Ints
    before: Ints  # by build: a place among these keys
    faces: Ints
    after: Ints  # a place among the next stage's


def _keys(rooms: Any) -> Ints:
    words = np.ascontiguousarray(rooms["columns"]).view(np.int64)
    return np.bitwise_xor.reduce(derive_seeds(words, np.arange(words.shape[1])), axis=1)


def _build_on(start: States, rooms: Any, first: int) -> tuple[Ints, Ints, Any]:
    """Each build that keeps one of a run of workrooms fitting: its place, face and result."""
    run = rooms[first : first + _AT_ONCE]
    states = start[np.zeros(len(run), np.int64)]
    workroom_a(packed(states).fields)[:] = run
    rows, builds = states.action_mask("sensible")[:, _BUILDS].nonzero()
    after = states[rows].apply(_BUILDS[builds])
    return first + rows, _FACES[builds], workroom_a(packed(after).fields).copy()


def _stages(card: Sculpture, rules: Rules) -> list[_Stage]:
    start = States.deal(1, seed=0, deck=deck_of(card), rules=rules)
    packed(start).fields["tray"][0, 1:7] = 1
    rooms, stages = workroom_a(packed(start).fields), []
    keys = _keys(rooms)
    for _ in range(card.dice):
        runs = [_build_on(start, rooms, first) for first in range(0, len(rooms), _AT_ONCE)]
        before, faces, built = map(np.concatenate, zip(*runs, strict=True))
        next_keys, firsts, after = np.unique(_keys(built), return_index=True, return_inverse=True)
        stages.append(_Stage(keys, before, faces, after))
        rooms, keys = built[firsts], next_keys
    none = np.zeros(0, np.int64)
    return [*stages, _Stage(keys, none, none, none)]


def list_workrooms(card: Sculpture, rules: Rules) -> Workrooms:
    stages = _stages(card, rules)[::-1]
    kinds, builds, count = [np.full(len(stages[0].keys), FINISHED)], [], 1
    for stage in stages[1:]:
        # A build as one number, so that those with one face and one kind of result merge.
        numbers = np.unique((stage.before * 6 + stage.faces) * count + kinds[-1][stage.after])
        before, ways = np.divmod(numbers, 6 * count)
        hashes = np.zeros(len(stage.keys), np.int64)
        np.bitwise_xor.at(hashes, before, derive_seeds(ways, 0))
        _, firsts, kind = np.unique(hashes, return_index=True, return_inverse=True)
        kept = firsts[kind[before]] == before
        builds.append(np.column_stack([count + kind[before[kept]], *np.divmod(ways[kept], count)]))
        kinds.append(count + kind)
        count += len(firsts)
    keys = np.concatenate([stage.keys for stage in stages])
    order = keys.argsort()
    return Workrooms(keys[order], np.concatenate(kinds)[order], np.concatenate(builds), count - 1)
