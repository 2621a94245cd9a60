"""What the planes and their vector show, against the position and the rules."""

import numpy as np
import pytest
from positions import game_at, varied_states

from cubist_env import Game, Move, States, cubist_v0
from cubist_env.encoding.planes import MUSEUM_CELL, ROOM_CELL, SUMMARY, VECTOR
from cubist_env.envs.options import observation_space

HIGH = {each.name: each.high for table in (ROOM_CELL, MUSEUM_CELL, VECTOR) for each in table.fields}


def fields_of(seen):
    """Every field of the planes and the vector, in whole numbers."""
    scaled = cubist_v0.split(seen["planes"]) | cubist_v0.split(seen["vector"])
    return {name: np.rint(part * HIGH[name]).astype(int) for name, part in scaled.items()}


def shown(game, seat=None):
    return fields_of(game.observe(seat, "planes"))


@pytest.mark.parametrize("seat", [None, 1])
def test_planes_stay_in_their_space_and_lose_nothing_of_the_flat_observation(seat):
    states, space = varied_states(), observation_space("planes")
    seen = states.observe(seat, "planes")
    for name, part in seen.items():
        assert part.dtype == np.float32 and part.shape[1:] == space[name].shape
        assert (space[name].low <= part).all() and (part <= space[name].high).all()
    fields = fields_of(seen)
    own = np.moveaxis(fields["dice"][..., 1:, 1:], 2, -1)
    fields["workrooms"] = np.concatenate([own[:, None], fields["other_workrooms"]], axis=1)
    for name, part in cubist_v0.split(states.observe(seat)).items():
        assert np.array_equal(fields[name], part), name
    assert (fields["height"] == (fields["dice"] > 0).sum(axis=2)).all()
    museum = {name: fields[f"museum_{name}"][:, 1:, 1:] for name in ("value", "height", "needs")}
    assert (museum["value"] == fields["museum_values"]).all()
    assert (museum["height"] == fields["museum_heights"]).all()
    assert (museum["height"] + museum["needs"] == fields["museum_plan"]).all()


def test_the_planes_at_an_actions_cell_say_whether_it_is_legal_and_sensible():
    states, parts = varied_states(), cubist_v0.action_map()
    flat = cubist_v0.split(states.observe())
    states = states[~states.is_chance & ~states.is_over & (flat["pending"] == 0)]
    fields = fields_of(states.observe(observation="planes"))
    legal, sensible = states.action_mask(), states.action_mask("sensible")

    builds = parts.kind == "build"
    room, value, (y, x) = parts.room[builds], parts.value[builds] - 1, divmod(parts.cell[builds], 5)
    takes, held = (fields[name][:, room, value, y, x] for name in ("takes", "held"))
    assert (held == takes * np.minimum(fields["tray"][:, value], 3)).all()
    assert (legal[:, builds] == (held + takes * fields["bonus_values"][:, value] > 0)).all()
    grows = (fields["cards"][:, room, y, x] > 0) | (fields["rolled"][:, None] == 0)
    assert (sensible[:, builds] == legal[:, builds] & grows).all()
    by_bonus = fields["takes"] * fields["bonus_values"][:, None, :, None, None]
    assert (fields["by_bonus"] == by_bonus.any(axis=2)).all()
    adds = fields["takes"][:, :, :, None] * fields["needs"][:, :, None]
    assert (fields["wanted"] == adds.any(axis=(-1, -2)).sum(axis=-1)).all()

    gives = parts.kind == "museum"
    value, (y, x) = parts.value[gives] - 1, divmod(parts.cell[gives], 5)
    offered = fields["museum_takes"][:, value, y, x] * fields["bonus_values"][:, value] > 0
    assert offered.any() and (legal[:, gives] == offered).all()


def gaps_of(shape, heights, mirrors):
    """For each fit, the dice that it lacks in the 5 × 5 cells, found by sliding arrays."""
    sides = [np.array(shape), np.array(shape)[::-1]][: 1 + mirrors]
    poses = {str(p.tolist()): p for s in sides for p in (np.rot90(s, n) for n in range(4))}
    for pose in poses.values():
        for y, x in np.ndindex(pose.shape):
            table = np.zeros((9, 9), int)
            table[4 - y :, 4 - x :][: len(pose), : len(pose[0])] = pose
            gap = table[3:8, 3:8] - heights
            if heights.any() and gap.min() >= 0:
                yield gap
            elif not heights.any() and gap[1, 1]:
                yield np.pad([[gap[1, 1]]], (1, 3))


def test_the_cards_planes_are_what_sliding_each_card_over_the_dice_gives():
    states, partial = varied_states(), 0
    for row in np.flatnonzero(~states.is_chance & ~states.is_over)[::41]:
        game = states.game(row)
        fields, by_id = shown(game), {card.id: card for card in game.deck.sculptures}
        cards = [by_id[name] for name in game.to_dict()["sculptures"]["display"]]
        for room, heights in enumerate(fields["height"]):
            for slot, card in enumerate(cards):
                gaps = list(gaps_of(card.shape, heights, game.rules.mirrors)) or [0 * heights]
                lacking, to_go = np.count_nonzero(gaps, axis=0), np.sum(card.shape) - heights.sum()
                assert (fields["needs"][room, slot] == np.max(gaps, axis=0)).all()
                assert (fields["fits"][room, slot] == -(-100 * lacking // len(gaps))).all()
                assert (fields["nearness"][room, slot] == (lacking > 0) * 60 // max(to_go, 1)).all()
                partial += 0 < lacking.max() < len(gaps)
        lacks, points = fields["needs"] > 0, np.minimum([card.points for card in cards], 8)
        assert (fields["cards"] == lacks.sum(axis=1)).all()
        assert (fields["nearest"] == fields["nearness"].max(axis=1)).all()
        assert (fields["richest"] == (lacks * points[:, None, None]).max(axis=1)).all()
    assert partial > 20


@pytest.mark.parametrize("seat", [None, 1])
def test_the_summary_follows_from_the_flat_observation(seat):
    seen = fields_of(varied_states().observe(seat, "planes"))
    moving, missing = seen["mover"][:, None] == 0, seen["missing"]
    hand = seen["storeroom"][:, 0] + moving * (seen["tray"] + np.eye(7)[seen["lifted"], 1:])
    progress = np.where(missing < 0, 0, 60 // (1 + abs(missing))) * seen["seated"][..., None, None]
    points, effects = seen["points"] @ [1, 128], np.eye(7)[seen["artist_effect"], 1:]
    expected = {
        "hand": hand[:, None] > np.arange(3)[:, None],
        "bonus_values": seen["showing"][:, 0],
        "bonus_dice": (seen["bonus"][:, 0] > 0).sum(axis=1),
        "salvaged": seen["salvage"] * moving,
        "room_dice": seen["height"].sum(axis=(2, 3)),
        "dead": (missing[:, 0] < 0).all(axis=2),
        "finished": missing[:, 0] == 0,
        "progress": progress[:, 0],
        "threat": progress[:, 1:].max(axis=(1, 2)),
        "card_worth": seen["card_points"],
        "card_dice": seen["card_shapes"].sum(axis=(2, 3)),
        "card_rewards": seen["card_bonus"].any(axis=3).sum(axis=2),
        "museum_wants": seen["museum_takes"].any(axis=(2, 3)),
        "museum_left": seen["museum_missing"],
        "effects": effects,
        "gifts": np.eye(7)[seen["artist_amount"], 1:] * effects[..., :1],
        "costs": seen["artist_cost"],
        "own_bids": seen["artist_bidder"] == 1,
        "rival_bids": seen["artist_bid"] * (seen["artist_bidder"] > 1),
        "pending_effect": (effects * np.eye(5)[seen["pending"], 1:, None]).sum(axis=1),
        "lead": points[:, 0] - points[:, 1:].max(axis=1),
        "cards_won": np.c_[seen["sculptures"][:, 0], seen["sculptures"][:, 1:].max(axis=1)],
        "spare": seen["supply"][:, 0],
        "moving": moving[:, 0],
    }
    for each in SUMMARY.fields:
        if each.name != "wanted":  # which is held against the planes above
            found, wanted = seen[each.name], np.clip(expected[each.name], each.low, each.high)
            assert found.any() and np.array_equal(found, wanted), each.name


def test_both_workrooms_have_the_same_planes_for_the_same_dice():
    dice, size = {"0,0": [3, 3], "1,0": [4]}, cubist_v0.ROOM_PLANES
    in_a, in_b = (
        game_at(**{room: dice}, tray=[3, 5]).observe(observation="planes")["planes"]
        for room in "AB"
    )
    assert (in_a[:size] == in_b[size : 2 * size]).all() and (in_a[:size] != in_b[:size]).any()


def test_the_action_map_says_what_the_notation_does():
    parts = vars(cubist_v0.action_map())
    for move, expected in {
        "build 4 B -1,2": ["build", 4, 1, 15, -1],
        "museum 2 3,0": ["museum", 2, -1, 9, -1],
        "adjust A 0,0 up": ["adjust", -1, 0, 6, -1],
        "adjust bonus 3 down": ["adjust", 3, -1, -1, -1],
        "complete B 0": ["complete", -1, 1, -1, 0],
        "end": ["end", -1, -1, -1, -1],
    }.items():
        assert [part[int(Move.parse(move))] for part in parts.values()] == expected


@pytest.mark.parametrize("mask", ["legal", "sensible"])
def test_a_game_shows_the_arrays_that_its_states_do(mask):
    game = game_at(A={"0,0": [3, 3], "1,0": [4]}, tray=[3, 5, 5])
    states = States.of(game)
    assert game.action_mask(mask).dtype == bool
    assert np.array_equal(game.action_mask(mask), states.action_mask(mask)[0])
    assert np.array_equal(game.move_features(mask), states.move_features(mask)[2])
    assert np.array_equal(game.observe(1, "float"), states.observe(1, "float")[0])


def test_no_positions_have_empty_planes():
    assert States.of(Game())[:0].observe(observation="planes")["planes"].shape == (0, 69, 5, 5)
