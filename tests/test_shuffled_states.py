"""`States.shuffled` gives positions that play as their originals do."""

from functools import cache

import numpy as np
import pytest
from positions import game_at, varied_states

from cubist_env import CubistError, Game, Move, Rules, States, cubist_v0
from cubist_env.formats.positions import write_position
from cubist_env.packed import packed


def posed(dice, pose):
    """Places with their contents, after so many quarter turns. Poses from 4 up are mirrored."""
    for _ in range(pose % 4):
        dice = [(-y, x, held) for x, y, held in dice]
    dice = [(-x if pose > 3 else x, y, held) for x, y, held in dice]
    left, top = (min((each[axis] for each in dice), default=0) for axis in (0, 1))
    return sorted((x - left, y - top, held) for x, y, held in dice)


@cache
def least_pose(columns, mirrors):
    dice = [(*map(int, place.split(",")), held) for place, held in columns]
    return min(posed(dice, pose) for pose in range(8 if mirrors else 4))


def essence(states, row):
    """A written position with no order of slots or workrooms, and no pose."""
    source = packed(states)
    table = write_position(source.states[row : row + 1], *source.variant(row))
    pending = table.pop("pending") or {}
    for seat, player in enumerate(table["players"]):
        rooms = {
            name: [(place, str(column)) for place, column in room.items()]
            for name, room in player["workrooms"].items()
        }
        if "room" in pending and seat == table["current"]:
            rooms[pending["room"]].append((pending["cell"], f"lifted {pending['value']}"))
        mirrors = table["rules"]["mirrors"]
        player["workrooms"] = sorted(least_pose(tuple(room), mirrors) for room in rooms.values())
    if pending:
        table["artists"]["display"][pending["slot"]]["pending"] = True
    for cards in (table["sculptures"], table["artists"]):
        cards["display"].sort(key=str)
    return table


def assert_equivalent(states, twins, rows):
    assert np.array_equal(states.scores, twins.scores)
    assert np.array_equal(states.shares, twins.shares)
    assert np.array_equal(states.is_chance, twins.is_chance)
    for row in rows:
        assert essence(states, row) == essence(twins, row)


def some_of_each(labels, most):
    """Rows that cover every label."""
    order = np.random.default_rng(0).permutation(len(labels))
    return np.concatenate([order[labels[order] == each][:most] for each in np.unique(labels)])


def kinds_of(states):
    seen = cubist_v0.split(states.observe())
    kinds = [states.is_over, states.is_chance, seen["lifted"] > 0, seen["pending"] > 0]
    return np.select(kinds, [1, 2, 3, 4]) * 4 + seen["mirrors"] * 2 + seen["any_neighbour"]


def test_twins_are_equivalent_and_sound_at_every_kind_of_position():
    states = varied_states()
    twins, kinds = states.shuffled(0)[0], kinds_of(states)
    assert len(set(kinds)) == 5 * 4
    assert_equivalent(states, twins, rows := some_of_each(kinds, 15))
    for row in rows[~twins.is_chance[rows]]:
        game = twins.game(row)
        assert Game.from_dict(game.to_dict(), deck=game.deck).key() == game.key()


@pytest.mark.parametrize("mask", ["legal", "sensible"])
def test_the_map_of_actions_is_one_to_one_and_keeps_each_mask(mask):
    states = varied_states()
    twins, perm = states.shuffled(1)
    assert (np.sort(perm) == np.arange(672)).all()
    assert (np.take_along_axis(twins.action_mask(mask), perm, 1) == states.action_mask(mask)).all()


def test_a_move_and_its_image_lead_to_equivalent_positions():
    states, parts = varied_states()[::2], cubist_v0.action_map()
    twins, perm = states.shuffled(2)
    rows, actions, after = states.children()
    images = twins[rows].apply(perm[rows, actions])
    assert set(parts.kind[actions]) == set(parts.kind)
    kinds = np.unique(parts.kind, return_inverse=True)[1][actions] * 20 + kinds_of(states)[rows]
    assert_equivalent(after, images, some_of_each(kinds, 15))
    for mask in ("legal", "sensible"):
        assert (after.action_mask(mask).sum(axis=1) == images.action_mask(mask).sum(axis=1)).all()


def test_each_roll_or_draw_leads_to_equivalent_positions():
    states = varied_states()
    states = states[states.is_chance][::5]
    rows, odds, after = states.outcomes()
    twin_rows, twin_odds, images = states.shuffled(3)[0].outcomes()
    assert np.array_equal(rows, twin_rows) and np.array_equal(odds, twin_odds)
    assert_equivalent(after, images, range(0, len(rows), 37))


@pytest.mark.parametrize(("mirrors", "poses"), [(False, 4), (True, 8)])
def test_every_pose_workroom_and_order_of_slots_is_as_likely(mirrors, poses):
    game = game_at(
        A={"0,0": [3, 3], "1,0": [4], "1,1": [5]}, tray=[3], rules=Rules(mirrors=mirrors)
    )
    twins, perm = States.of(game)[[0] * 4800].shuffled(0)
    own = cubist_v0.split(twins.observe())["workrooms"][:, 0].reshape(len(twins), -1)
    completes, uses = (int(Move.parse(move)) for move in ("complete A 0", "use 0"))
    orders = perm[:, completes : completes + 6], perm[:, uses : uses + 4]
    for found, expected in zip((own, *orders), (2 * poses, 12, 24), strict=True):
        counts = np.unique(found, axis=0, return_counts=True)[1]
        assert len(counts) == expected and counts.min() > 0.7 * counts.mean()


def test_a_seed_settles_the_twins_and_the_states_do_not_change():
    states = varied_states()[::50]
    keys, first = states.keys(), states.shuffled(5)[0].keys()
    assert (first == states.shuffled(5)[0].keys()).all() and (keys == states.keys()).all()
    assert (first != states.shuffled(6)[0].keys()).mean() > 0.9
    assert states[:0].shuffled(0)[1].shape == (0, 672)
    with pytest.raises(CubistError, match="one seed or"):
        states.shuffled([1, 2])
