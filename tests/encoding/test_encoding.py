import copy

import numpy as np
import pytest
from positions import game_at, wander

from cubist_env import CubistError, Deck, Game, Move, Rules, cubist_v0
from cubist_env.encoding.move_features import MOVE
from cubist_env.encoding.observation import OBSERVATION
from cubist_env.packed import ONLY_ROW, packed


def move_features(game):
    return packed(game).move_features(ONLY_ROW, False)[0]


def positions(players, games, **options):
    for seed in range(games):
        game = Game(players, seed, **options)
        for _ in wander(game, seed):
            yield game


def features_of(game, move):
    rows = cubist_v0.split(move_features(game))
    (row,) = (rows["action"] @ [1, 128] == int(Move.parse(move))).nonzero()[0][:1]
    return {name: values[row].tolist() for name, values in rows.items()}


def small_changes(part):
    """Every way to change one number or flag in a position."""
    if isinstance(part, bool):
        yield not part
    elif isinstance(part, int):
        yield from (part - 1, part + 1)
    elif isinstance(part, list | dict):
        for key in range(len(part)) if isinstance(part, list) else part:
            for change in small_changes(part[key]):
                changed = copy.copy(part)
                changed[key] = change
                yield changed


def test_positions_that_differ_in_anything_face_up_never_encode_alike():
    tried = 0
    for number, game in enumerate(positions(3, 3)):
        if number % 25 and not game.to_dict()["pending"]:
            continue
        seen = {game.observe(0).tobytes(): game.key()}
        for table in small_changes(game.to_dict()):
            try:
                other = Game.from_dict(table)
            except CubistError:
                continue
            tried += 1
            assert seen.setdefault(other.observe(0).tobytes(), other.key()) == other.key(), table
    assert tried > 1000


def test_every_card_on_display_changes_the_observation():
    others = [card.id for card in Deck.standard().sculptures if card.id not in ("gate", "wave")]
    seen = {game_at(shown=[card, "gate", "wave"]).observe().tobytes() for card in others}
    assert len(seen) == 21


def test_seats_are_relative_to_the_observer():
    def next_seat(seat):
        return None if seat is None else (seat + 1) % 3

    for number, game in enumerate(positions(3, 2)):
        if number % 10 == 0:
            table = game.to_dict()
            table["players"].insert(0, table["players"].pop())
            table["current"] = next_seat(table["current"])
            for column in table["museum"]["columns"].values():
                column["owners"] = list(map(next_seat, column["owners"]))
            for bid in filter(None, (slot["bid"] for slot in table["artists"]["display"])):
                bid["player"] = next_seat(bid["player"])
            moved = Game.from_dict(table)
            for seat in range(3):
                assert (moved.observe(next_seat(seat)) == game.observe(seat)).all()


def test_fields_can_be_read_by_name():
    game = game_at(A={"0,0": [2, 3], "1,0": [4]}, tray=[6, 6], bonus=[[1, 3]], turn=300)
    mine, theirs = (cubist_v0.split(game.observe(seat)) for seat in (0, 1))
    assert mine["workrooms"][0, 0, 0, :2].tolist() == [[2, 3, 0, 0], [4, 0, 0, 0]]
    assert (theirs["workrooms"][1] == mine["workrooms"][0]).all()
    assert (mine["tray"][5], mine["bonus"][0, 0], mine["supply"][0]) == (2, 2 + 8, 14)
    assert (mine["mover"], theirs["mover"], mine["turn"].tolist()) == (0, 1, [44, 2, 0])


@pytest.mark.parametrize("wild", [False, True])
def test_observations_and_move_features_stay_in_their_spaces_and_drop_no_move(wild):
    for seed in range(12):
        deck = Deck.generate(seed, wild)
        game = Game(
            deck.player_counts[-1],
            seed,
            deck=deck,
            rules=Rules(neighbours=("all", "any")[seed % 2]),
        )
        for _ in wander(game, seed, 250):
            seen, rows, legal = game.observe(), move_features(game), game.legal_moves()
            assert ((seen >= OBSERVATION.low) & (seen <= OBSERVATION.high)).all()
            assert ((rows >= MOVE.low) & (rows <= MOVE.high)).all()
            assert not rows[len(legal) :].any()
            assert (rows[: len(legal), 1:3] @ [1, 128]).tolist() == list(map(int, legal))


def test_move_features_show_no_luck_that_has_not_happened():
    for number, game in enumerate(positions(2, 3)):
        assert (move_features(game) == move_features(game.copy(seed=number))).all()


def test_a_project_counts_the_values_that_it_needs():
    shown = ["twins", "skyline", "fountain"]
    game = game_at(A={"0,0": [3]}, tray=[3, 4], bonus=[[4, 5]], shown=shown)
    built, stored = features_of(game, "build 3 A 0,0"), features_of(game, "end")
    assert [built[f"first_{name}"] for name in ("missing", "unaided", "short")] == [2, 1, 0]
    # Without the tray, twins needs another 3 and a pair of 4s, of which the bonus die is one.
    assert [stored[f"first_{name}"] for name in ("missing", "short", "faces")] == [3, 2, 2]


def test_a_project_is_said_to_be_within_reach_exactly_when_a_search_finishes_it():
    def can_finish(game):
        moves = game.legal_moves("sensible")
        for move in (move for move in moves if move.kind in ("build", "fix")):
            (after := game.copy(seed=0)).play(move)
            if after.key() not in dead_ends and can_finish(after):
                return True
            dead_ends.add(after.key())
        return any(move.kind == "complete" for move in moves)

    dice, dead_ends, answers = np.random.default_rng(0), set(), []
    for _ in range(60):
        tray = sorted(dice.integers(2, 5, 3).tolist())
        bonus = [sorted(dice.choice(range(1, 7), 2, replace=False).tolist())]
        game = game_at(tray=tray, bonus=bonus, shown=["twins", "podium", "plinth"])
        move = f"build {tray[0]} A 0,0"
        row = features_of(game, move)
        game.play(move)
        answers.append(can_finish(game))
        assert (min(row["first_short"], row["third_short"]) == 0) == answers[-1]
    assert 10 < sum(answers) < 50
