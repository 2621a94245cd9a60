import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import psutil
import pytest

from cubist_agents import make
from cubist_agents.arena import compare, evaluate
from cubist_agents.play.runner import agent_seeds, play_games
from cubist_agents.players.agent import first_line_seeds
from cubist_agents.players.users import acting
from cubist_agents.study import study_games
from cubist_env import BatchEnv, CubistError, Game, Move, States

END = int(Move.parse("end"))


class Logged:
    """`greedy`, which notes each call in a file, since it runs in another process."""

    def __init__(self, log):
        self.log, self.agent = log, make("greedy")

    def note(self, *facts):
        with open(self.log, "a") as file:
            print(*facts, file=file)

    def calls(self):
        return [line.split() for line in self.log.read_text().splitlines()]

    def act_batch(self, states):
        self.note(len(states), os.getpid())
        return self.agent.act_batch(states)


class Planning:
    def __init__(self, name="planner"):
        self.agent = make(name)

    def plan_batch(self, states, seeds):
        return self.agent.plan_batch(states, seeds)


class Answering:
    def __init__(self, answer):
        self.answer = answer

    def plan_batch(self, states, seeds):
        return self.answer(states)


SAME_DEALS = {"seed": 0, "shared_deals": True}


def results(evaluation):
    return [(each.by_seat, each.score) for each in evaluation.agents], evaluation.forfeits


def test_a_batched_bot_is_called_once_for_all_its_games_and_loaded_once(tmp_path):
    bot, before = Logged(tmp_path / "log"), psutil.Process().children()
    match = {"games": 48, "max_rounds": 8, **SAME_DEALS}
    ours, theirs = (evaluate([each, "planner", "random"], **match) for each in (bot, "greedy"))
    assert results(ours) == results(theirs)
    rows, processes = zip(*bot.calls(), strict=True)
    assert rows[0] == "24" and np.mean(list(map(int, rows))) > 15  # two blocks of 8 seeds
    assert len(set(processes)) == 1 and psutil.Process().children() == before


def test_a_bot_in_several_seats_gets_all_of_them_in_one_call(tmp_path):
    bot = Logged(tmp_path / "log")
    compare("greedy", bot, players=3, max_games=24, max_rounds=2)
    assert bot.calls()[0][0] == "24" and len({process for _, process in bot.calls()}) == 1


def test_a_module_is_loaded_once_a_worker_and_an_unbatched_bot_is_made_for_each_game(tmp_path):
    note = f"open({str(tmp_path / 'log')!r}, 'a').write"
    (tmp_path / "bot.py").write_text(
        f"{note}('load ')\nclass Bot:\n def __init__(self): {note}('make ')\n"
        " def act(self, game): return 'end'\n"
    )
    evaluate([f"{tmp_path / 'bot.py'}:Bot", "random"], games=48, max_rounds=1)
    assert (tmp_path / "log").read_text().split() == ["load"] + ["make"] * 48


def test_lines_from_a_user_are_followed_as_a_built_in_agents_are(tmp_path):
    ours, theirs = (
        evaluate([each, "greedy"], games=16, **SAME_DEALS) for each in (Planning(), "planner")
    )
    assert results(ours) == results(theirs)
    studies = [
        study_games(
            [each, "random"],
            games=4,
            max_rounds=5,
            appraised=0,
            **SAME_DEALS,
            out=tmp_path / str(n),
        )
        for n, each in enumerate((Planning(), "planner"))
    ]
    assert (
        studies[0].figures["game", "winning score"] == studies[1].figures["game", "winning score"]
    )


def test_a_batched_bot_beside_an_unbatched_one_plays_the_same_games():
    class Single:
        def act(self, game):
            return make("greedy").act(game)

    pairs = [Planning(), Single], ["planner", "greedy"]
    ours, theirs = (evaluate(pair, games=4, max_rounds=6, **SAME_DEALS) for pair in pairs)
    assert results(ours) == results(theirs)


def test_a_batched_bots_randomness_depends_on_neither_the_workers_nor_the_dice(tmp_path):
    class Noisy(Logged):
        def act_batch(self, states, seeds):
            if states.turn.min() == 0:
                self.note(*seeds)
            noise = np.random.random((len(states), 672)) + seeds[:, None] % 2 * (np.arange(672) % 2)
            return (noise * states.action_mask("sensible")).argmax(axis=1)

    bot, match = Noisy(tmp_path / "log"), {"games": 48, "max_rounds": 6, "seed": 0}
    alone = evaluate([bot, "random"], **match)
    with ThreadPoolExecutor(2) as threads:
        assert results(evaluate([bot, "random"], executor=threads, **match)) == results(alone)
    firsts = []
    for seed in (1, 2):
        bot.log.unlink()
        evaluate([bot, Noisy(tmp_path / "other")], games=2, max_rounds=1, seed=seed)
        firsts.append(bot.calls()[0])
    assert firsts[0] == firsts[1]


def test_a_bad_action_forfeits_its_own_game_alone():
    def answer(states):
        wrong = {0: [671], 1: ["bild"], 2: [], 3: ["end", "end"], 4: [None]}
        return [wrong.get(row, ["end"]) if len(states) == 8 else END for row in range(len(states))]

    result = evaluate([Answering(answer), "random"], games=8, max_rounds=2)
    assert [(lost.game, lost.cause) for lost in result.forfeits] == [
        (game, "illegal move") for game in range(5)
    ]
    details = ("abandon B: workroom B is empty", "bild", "empty line", "goes on after end", "None")
    assert all(part in lost.detail for part, lost in zip(details, result.forfeits, strict=True))


@pytest.mark.parametrize(
    ("fail", "cause"),
    [(lambda: 1 / 0, "crash"), (lambda: time.sleep(600), "timeout"), (lambda: [END], "bad reply")],
)
def test_a_fault_of_a_whole_call_forfeits_its_games_and_no_others(fail, cause):
    def answer(states):
        return fail() if len(states) == 4 else [END] * len(states)

    result = evaluate([Answering(answer), "random"], games=20, max_rounds=1, move_time=0.2)
    lost = [(lost.game, lost.cause) for lost in result.forfeits]
    assert lost == [(game, cause) for game in range(16, 20)]


def test_a_call_has_the_move_time_of_all_its_rows():
    def answer(states):
        time.sleep(0.4)
        return [END] * len(states)

    slow = [Answering(answer), "random"]
    assert not evaluate(slow, games=16, max_rounds=1, move_time=0.3).forfeits


def test_a_batched_bot_passes_the_checkup(cubist, tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Bot:\n def act_batch(self, states): return states.action_mask().argmax(axis=1)\n"
    )
    assert cubist("check-bot", f"{tmp_path / 'bot.py'}:Bot")[0] == 0


def test_a_vector_env_calls_a_batched_opponent_for_all_the_games_that_wait(tmp_path):
    bot, seen = Logged(tmp_path / "log"), []
    for opponent in (bot, "greedy"):
        envs = gymnasium.make_vec("Cubist-v0", 16, opponents=opponent, seat=1)
        envs.reset(seed=0)
        for _ in range(40):
            observations, *_ = envs.step(envs.action_masks().argmax(axis=1))
        seen.append(observations)
        assert (envs.states.observe(1) == observations).all()
    assert bot.calls()[0][0] == "16" and (seen[0] == seen[1]).all()


def test_an_opponents_seeds_are_not_those_that_lead_back_to_the_dice():
    class Noting:
        def act_batch(self, states, seeds):
            self.seeds = seeds
            return [END] * len(states)

    gymnasium.make("Cubist-v0", opponents=(bot := Noting()), seat=1).reset(seed=5)
    assert abs(int(bot.seeds[0]) - int(first_line_seeds(agent_seeds(5, 0))[0])) > 1000


def test_a_fault_outside_the_arena_is_an_error_that_names_the_move():
    with pytest.raises(CubistError, match="played abandon B: workroom B is empty"):
        play_games([Answering(lambda states: [[671]]), make("random")], [0])


def test_scores_in_place_of_actions_are_not_played_as_a_line():
    class Scoring:
        def act_batch(self, states):
            return states.action_mask().astype(float)

    with pytest.raises(CubistError, match="one action a row"):
        play_games([Scoring()] * 2, [0])


def test_lines_may_be_an_array_that_is_filled_out_with_minus_one():
    agent = Answering(lambda states: np.tile([END, -1, -1], (len(states), 1)))
    assert play_games([agent] * 2, [0, 1], max_rounds=2).turns.tolist() == [4, 4]
    assert str(acting(agent).act(Game())) == "end"


def test_a_wrapper_with_its_own_act_is_not_taken_for_the_agent_inside_it():
    class Passing:
        def __getattr__(self, name):
            return getattr(make("planner"), name)

        def act(self, game):
            return "end"

    assert not play_games([Passing()] * 2, [0], max_rounds=10).scores.any()


@pytest.mark.parametrize("name", ["random", "greedy", "planner", "ppo", "easy"])
def test_a_built_in_agents_batched_methods_give_the_lines_that_it_plays(name):
    batch = BatchEnv(8, [2, 3], mask="sensible")
    batch.reset(0), batch.play_randomly(30)
    states = States.concatenate([batch.states, States.deal(1, seed=0).apply([END])])
    lines, agent = make(name).plan_batch(states), make(name)
    assert lines[-1] == []
    assert make(name).act_batch(states).tolist() == [line[0] if line else -1 for line in lines]
    for step in range(max(map(len, lines))):
        actions = agent.act(batch)
        assert all(line[step] == actions[n] for n, line in enumerate(lines) if step < len(line))
        batch.step(actions)
    with pytest.raises(CubistError, match=r"States.of"):
        agent.act_batch(Game())


@pytest.mark.parametrize("name", ["easy", "planner"])
def test_an_agent_shared_between_threads_plays_as_unshared_ones_do(name):
    def play(agent, seed, wait=lambda: None):
        game = Game(2, seed)
        wait()
        while game.turn < 16 and not game.is_over:
            game.play(agent.act(game))
        return game.key()

    shared, start, interval = make(name), threading.Barrier(4), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(lambda seed: play(shared, seed, start.wait), range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert together == [play(make(name), seed) for seed in range(4)]


def test_an_agent_passed_from_thread_to_thread_plays_as_on_one():
    game, twin, agent, alone = Game(2, 0), Game(2, 0), make("random"), make("random")
    for _ in range(30):
        thread = threading.Thread(target=lambda: game.play(agent.act(game)))
        thread.start(), thread.join()
        twin.play(alone.act(twin))
    assert game.key() == twin.key()
