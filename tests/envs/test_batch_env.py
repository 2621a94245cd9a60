import multiprocessing
import pickle
from dataclasses import astuple

import numpy as np
import pytest
from positions import any_allowed, game_at, position

from cubist_agents import make
from cubist_env import BatchEnv, CubistError, Deck, Game, IllegalMove, Move, cubist_v0
from cubist_env.rules.state import STATE

END = int(Move.parse("end"))


def history(batch, steps=60):
    dice, step = np.random.default_rng(0), batch.reset(seed=1)
    for _ in range(steps):
        step = batch.step(any_allowed(step.action_mask, dice))
    return [np.asarray(part).tolist() for part in astuple(step)]


@pytest.mark.parametrize("players", [2, 4])
def test_a_row_plays_the_games_that_the_aec_env_and_game_play(players):
    options = {"players": players, "reward": "score", "mask": "sensible", "move_features": True}
    batch, env, bot = BatchEnv(2, **options), cubist_v0.env(**options), make("greedy")
    step, finished = batch.reset(seed=9), 0
    env.reset(seed=9)
    game = Game(players, seed=9)
    while finished < 2:
        for key, seen in env.last()[0].items():
            assert (getattr(step, key)[0] == seen).all()
        assert step.player[0] == game.current_player
        actions = bot.act(batch)
        step = batch.step(actions)
        env.step(actions[0])
        game.play(actions[0])
        assert step.rewards[0] == pytest.approx(list(env.rewards.values()), abs=1e-6)
        assert step.terminated[0] == game.is_over
        if game.is_over:
            assert batch.last_scores([0]).tolist() == [game.scores]
            assert batch.last_game(0).key() == game.key()
            assert (
                batch.last_observations([0])[0] == list(map(game.observe, range(players)))
            ).all()
            finished += 1
            env.reset()
            game = Game(players, seed=batch.seeds[0])


def test_a_games_seed_depends_on_its_row_and_not_on_the_size_of_the_batch():
    def seeds(size, seed):
        batch = BatchEnv(size)
        batch.reset(seed)
        return batch.seeds.tolist()

    assert seeds(50, 0)[:5] == seeds(5, 0)
    assert len({*seeds(50, 0), *seeds(50, 1)}) == 100
    assert seeds(2, [7, 3]) == [7, 3]


def test_results_do_not_depend_on_the_number_of_threads():
    options = {"players": [2, 3, 4], "max_rounds": 3, "move_features": True}
    one, three = (history(BatchEnv(390, threads=n, **options), 25) for n in (1, 3))
    assert one == three


def step_with_threads(results):
    results.put(history(BatchEnv(256, threads=2), 3))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_work_in_a_forked_child():
    expected, context = history(BatchEnv(256, threads=2), 3), multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=step_with_threads, args=(results,), daemon=True).start()
    assert results.get(timeout=60) == expected


@pytest.mark.parametrize("bad", [671, -1, 672, 2**40])
def test_one_illegal_action_changes_no_game(bad):
    batch = BatchEnv(3)
    batch.reset(seed=0)
    keys = [batch.game(row).key() for row in range(3)]
    with pytest.raises(IllegalMove, match="row 2"):
        batch.step([END, END, bad])
    assert [batch.game(row).key() for row in range(3)] == keys


@pytest.mark.parametrize(
    "actions", [[END], [END, 0.5], None, [[END, END]], [END, [END]], ["end", "end"]]
)
def test_actions_of_the_wrong_shape_or_type_never_reach_a_kernel(actions):
    batch = BatchEnv(2)
    batch.reset(seed=0)
    with pytest.raises(IllegalMove, match="expected 2 whole-number actions"):
        batch.step(actions)


def test_a_forfeit_loses_and_restarts():
    batch = BatchEnv(6, on_illegal="forfeit")
    batch.reset(seed=0)
    step = batch.step([671] * 5 + [END])
    assert step.rewards.tolist() == [[-1, 1]] * 5 + [[0, 0]]
    assert step.terminated.tolist() == step.forfeited.tolist() == [True] * 5 + [False]


def test_a_reset_can_start_from_positions_and_the_round_limit_counts_from_there():
    batch, start = BatchEnv(2, max_rounds=1), game_at(tray=[3], turn=500)
    step = batch.reset(seed=0, positions=start)
    assert (step.observation == start.observe()).all()
    assert [batch.step([END, END]).truncated.all() for _ in range(2)] == [False, True]
    assert (batch.last_game(1).turn, batch.game(1).turn) == (502, 0)


def test_a_puzzle_that_leaves_a_player_no_move_is_truncated():
    plan = {"id": "vast", "players": 2, "plan": ["4444", "4444"], "cornerstone": [0, 0]}
    deck = Deck.from_dict(Deck.standard().to_dict() | {"name": "vast", "museums": [plan]})
    table = Game(seed=0, deck=deck).to_dict()
    columns = {
        f"{n % 4},{n // 4}": {"value": 1 + n % 4 + n // 4, "owners": [1] * 4} for n in range(5)
    }
    columns["0,0"]["owners"][0] = None
    table["museum"]["columns"] = columns
    batch = BatchEnv(1, deck=deck)
    batch.reset(positions=table)
    assert batch.step([END]).truncated[0]


def test_rows_take_every_pairing_of_table_size_and_deck():
    batch = BatchEnv(4, players=[2, 3], deck=["standard", Deck.generate(0)])
    batch.reset(seed=0)
    assert len({(batch.game(row).players, batch.game(row).deck) for row in range(4)}) == 4
    with pytest.raises(CubistError, match="the position has"):
        batch.reset(positions=Game.from_dict(position()))


def test_a_step_is_never_overwritten_by_later_ones():
    batch, dice = BatchEnv(2000), np.random.default_rng(0)
    step, kept = batch.reset(seed=0), []
    for _ in range(6):
        step = batch.step(any_allowed(step.action_mask, dice))
        kept.append((step.observation[5:], step.observation[5:].copy()))
    assert all((view == copy).all() for view, copy in kept)


def test_a_pickled_batch_goes_on_alike():
    batch = BatchEnv(3)
    batch.reset(seed=0)
    twin = pickle.loads(pickle.dumps(batch))
    assert (twin.step([END] * 3).observation == batch.step([END] * 3).observation).all()


def test_a_state_is_under_two_kilobytes():
    assert STATE.itemsize < 2000


def test_random_play_leaves_sound_games_and_forgets_the_old_masks():
    batch = BatchEnv(40, mask="sensible", max_rounds=10)
    batch.reset(seed=0)
    batch.step([END] * 40)
    step = batch.play_randomly(130)
    games = [Game.from_dict(batch.game(row).to_dict()) for row in range(40)]
    assert len({game.turn for game in games}) > 5
    assert (step.observation == [game.observe() for game in games]).all()
    assert batch.last_game(0).turn == 20
    assert not batch._tables.offered.any()


def test_copies_of_the_games_that_a_batch_hands_out_differ_in_their_luck():
    batch = BatchEnv(1)
    batch.reset(seed=0)
    assert len({batch.game(0).copy().play("end") for _ in range(30)}) > 8
