import copy
import pickle
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from positions import game_at, wander
from scipy.stats import chisquare

from cubist_env import CubistError, Game, IllegalMove, Move
from cubist_env.packed import packed


def rolls(game, turns=8):
    return [game.play("end") for _ in range(turns)]


def test_every_action_has_a_notation_that_reads_back():
    moves = [Move.parse(action) for action in range(672)]
    assert [int(Move.parse(str(move))) for move in moves] == list(range(672))
    kinds = Counter(move.kind for move in moves)
    assert [kinds[kind] for kind in ("build", "museum", "adjust", "fix", "end")] == [
        300,
        96,
        76,
        48,
        28,
    ]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(" BUILD  4 a -1, 0\r\n", "build 4 A -1,0"), ("end 5 2", "end 2 5"), ("\ufeffEnd", "end")],
)
def test_notation_is_read_as_people_type_it(typed, meant):
    assert str(Move.parse(typed)) == meant


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ("biuld 4 A 0,0", "did you mean 'build'"),
        ("build 7 A 0,0", "V is 1 to 6"),
        ("", "moves begin with"),
        ("x" * 10_000, "over 200 characters"),
        *((action, "0 to 671") for action in (-1, 672, 1.5, True, None, 10**30)),
    ],
)
def test_what_is_no_move_is_refused(move, words):
    with pytest.raises(IllegalMove, match=words):
        Game(seed=0).play(move)


@pytest.mark.parametrize(
    "options",
    [
        {"players": 5},
        {"players": "2"},
        {"seed": -1},
        {"seed": 0.5},
        {"rules": "mirrors"},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(CubistError, match=next(iter(options))):
        Game(**options)


def test_games_with_one_seed_share_their_luck_whatever_is_played():
    def luck(wander_seed):
        game = Game(3, seed=5)
        for _ in wander(game, wander_seed, 200):
            pass
        outcomes = [outcome for _, luck in game.record().moves for outcome in luck]
        names = {card.id for card in game.deck.sculptures}
        return [o for o in outcomes if isinstance(o, tuple)][:20], [
            o for o in outcomes if o in names
        ][:2]

    assert luck(1) == luck(2)
    assert [len(part) for part in luck(1)] == [20, 2]
    assert rolls(Game(seed=5)) != rolls(Game(seed=6))


def test_rolls_and_draws_are_uniform():
    games = [Game(seed=seed) for seed in range(2300)]
    first_cards = Counter(packed(game).fields[0]["sculptures"][0] for game in games)
    dice = Counter(roll for game in games[:700] for (roll,) in rolls(game, 4))
    chances = dict(Game(seed=0).chances("end"))
    assert len(first_cards) == 23
    assert chisquare(list(first_cards.values())).pvalue > 0.001
    assert (
        chisquare([dice[roll] for roll in chances], [2800 * p for p in chances.values()]).pvalue
        > 0.001
    )


def test_a_copy_has_luck_of_its_own_and_deepcopy_and_pickle_keep_it():
    game = Game(seed=3)
    copies = [game.copy(), game.copy(), game.copy().copy(), copy.copy(game)]
    twins = [copy.deepcopy(game), pickle.loads(pickle.dumps(game))]
    assert {each.key() for each in copies + twins} == {game.key()}
    assert rolls(game.copy(seed=1)) == rolls(game.copy(seed=1))
    real = rolls(game)
    assert [rolls(twin) for twin in twins] == [real, real]
    assert len({str(rolls(each)) for each in copies} | {str(real)}) == 5


def test_a_copy_holds_no_trace_of_the_seed():
    seed = 0x1234_5678_9ABC_DEF
    game = Game(seed=seed)
    assert seed.to_bytes(8, "little") in pickle.dumps(game)
    assert seed.to_bytes(8, "little") not in pickle.dumps(game.copy())


def test_luck_can_be_listed_and_dictated_one_step_at_a_time():
    game = game_at(A={"0,0": [1, 1], "1,0": [2, 2]}, shown=["twins", "gate", "wave"])
    assert game.chances("abandon A") == []
    assert game.chances("complete A 0") == [
        (c, 1 / 20) for c in game.to_dict()["sculptures"]["deck"]
    ]
    assert game.chances("complete A 0", ["swan"]) == []
    assert game.play("complete A 0", ["swan"]) == ("swan",)
    assert game.play("end", [[6, 1]]) == ((1, 6),)
    assert game.to_dict()["tray"] == [1, 6]
    assert game.record().replay().key() == game.key()


@pytest.mark.parametrize(
    "given", [["swan"], [(0, 1)], [(1, 2), (1, 2)], [(1.0, 2)], "12", [None], 3]
)
def test_impossible_luck_is_refused_and_changes_nothing(given):
    game = Game(seed=0)
    key = game.key()
    with pytest.raises(IllegalMove):
        game.play("end", given)
    assert game.key() == key


def test_turns_lists_each_ending_once():
    game = game_at(tray=[1, 4])
    endings = set()
    for line in game.turns():
        after = game.copy(seed=0)
        assert [bool(after.play(move)) for move in line] == [False] * (len(line) - 1) + [True]
        endings.add(after.key())
    # Each die is kept, dropped or in a workroom, and the two cannot share one.
    assert len(endings) == len(list(game.turns())) == 4 * 4 - 2


def test_turns_is_lazy():
    game = game_at(tray=[2, 3, 3, 4, 4, 5, 5], bonus=[[1, 2, 3, 4, 5, 6]] * 8)
    assert len(list(islice(game.turns(), 50))) == 50


def test_results_are_plain_python():
    game = Game(np.int64(2), seed=np.uint32(1))
    assert type(game.current_player) is type(game.scores[0]) is type(game.players) is int
    assert (game.is_over, game.winners) == (False, [])
