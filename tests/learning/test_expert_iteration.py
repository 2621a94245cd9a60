"""`cubist train --method master`."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from cubist_agents import make
from cubist_agents.learning import TrainConfig, resume, train
from cubist_agents.learning.expert_iteration import MasterLearner
from cubist_agents.learning.exploiting import exploit
from cubist_agents.learning.networks import hidden_widths
from cubist_agents.learning.search_games import (
    Choices,
    Searching,
    SelfPlayTask,
    play_guided,
    play_master,
    roll_and_draw,
    td_targets,
)
from cubist_agents.learning.soap import Soap
from cubist_agents.networks.weights import Weights
from cubist_agents.players.guided.master import GuidedSettings
from cubist_agents.registry import find_weights, shipped_weights
from cubist_env import CubistError, Deck, Rules, States
from cubist_env.rules.options import OPTIONS

SMALL = {"method": "master", "tasks": 2, "games_per_task": 2, "search_budget": 3, "workers": 1}
SMALL |= {"steps": 300, "checks": 1, "check_games": 2, "check_budget": 1, "max_rounds": 6}
NARROW = {"imitation_rounds": 1, "width": 16, "policy_width": 16}


def test_luck_has_a_mean_of_zero_and_outcomes_come_with_their_odds():
    master = make("master,budget=0")
    waiting = master.search(States.deal(1, seed=3)).endings
    values, dice = partial(master.values, search=False), np.random.default_rng(0)
    rolled, luck = roll_and_draw(waiting[[0] * 3000], values, lambda due, _: dice.random(len(due)))
    _, odds, outcomes = waiting.outcomes()
    drawn = outcomes.keys()[:, None] == rolled.keys()
    assert drawn.mean(axis=1) == pytest.approx(odds, abs=0.015)
    of_each = luck[drawn.argmax(axis=1)]
    assert odds @ of_each == pytest.approx([0, 0]) and np.std(of_each) > 0.001


def test_luck_is_taken_out_of_the_targets():
    even, luck = np.array([[0.5, 0.5]]), np.array([[0.3, -0.3]])
    searches = [Choices(np.array([0]), even, even), Choices(np.array([0]), even, even, luck)]
    targets = td_targets(searches, np.array([[1.0, 0.0]]), 0.5)
    assert np.concatenate(targets) == pytest.approx(np.array([[0.6, 0.4], [0.7, 0.3]]))


def test_a_task_pickles_and_gives_examples_for_both_networks():
    decks = [Deck.generate(0), Deck.standard()]
    settings = Searching(GuidedSettings(4, 1.0), GuidedSettings(0, 1.0), 0.5)
    task = SelfPlayTask(shipped_weights("master"), 4, 3, decks, [Rules()] * 2, 0, 30, 0.8)
    examples = play_master(*pickle.loads(pickle.dumps((task, settings))))
    moves = examples.moves
    assert examples.targets.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert examples.shares.sum(axis=1) == pytest.approx(1)
    assert np.corrcoef(examples.targets.ravel(), examples.chances.ravel())[0, 1] > 0.8
    assert 0.1 < examples.on_last_deck.mean() < 0.4
    assert moves.counts.min() > 1 and moves.counts.sum() == len(moves.values) == len(moves.features)


def test_a_teachers_games_mark_its_own_move_in_each_position():
    task = SelfPlayTask(None, 3, 2, [Deck.standard()], [Rules()], 0, 5, 1.0)
    searching = Searching(GuidedSettings(), GuidedSettings(), 0.8, "greedy")
    lessons = play_guided(task, make("master"), searching)
    assert ((lessons.action_values == 0).sum(1) == 1).all()
    assert (np.isfinite(lessons.action_values) == lessons.decisions.action_mask("sensible")).all()
    firsts = lessons.decisions[:1]
    assert lessons.action_values[0].argmax() == make("greedy").act_batch(firsts)[0]
    assert lessons.targets == pytest.approx(lessons.shares, abs=1e-6)


def test_against_an_opponent_only_the_agents_own_turns_teach_and_it_takes_each_seat():
    task = SelfPlayTask(None, 3, 3, [Deck.standard()], [Rules()], 0, 30, 1.0)
    searching = Searching(GuidedSettings(2), GuidedSettings(2), 0.0, opponent="random")
    lessons = play_guided(task, make("master,budget=2"), searching)
    # Random never beats master, so the winner of each game is the agent.
    winners, is_root = lessons.shares.argmax(axis=1), ~lessons.positions.is_chance
    assert set(winners) == {0, 1, 2}
    assert (lessons.positions.player == winners)[is_root].all() and is_root.sum() > 20


def test_the_luck_of_an_opponents_turn_is_taken_out_of_the_targets(monkeypatch):
    def lucky(states, values, uniform):
        rolls.append(1)
        return states.sample([len(rolls)]), np.ones(states.shares.shape)

    rolls, task = [], SelfPlayTask(None, 1, 2, [Deck.standard()], [Rules()], 0, 3, 1.0)
    monkeypatch.setattr("cubist_agents.learning.search_games.roll_and_draw", lucky)
    searching = Searching(GuidedSettings(2), GuidedSettings(2), 0.0, opponent="greedy")
    lessons = play_guided(task, make("master,budget=2"), searching)
    assert lessons.targets[0] == pytest.approx(lessons.shares[0] - len(rolls)) and len(rolls) >= 6


def test_house_rules_reach_every_value_of_every_option_and_leave_the_last_deck_alone():
    own = Rules(mirrors=True)
    learner = MasterLearner(TrainConfig(**SMALL, **NARROW, house_rules=0.5, rules=own))
    *drawn, last = learner.rules(1000)
    assert last == own and np.mean([each != own for each in drawn]) == pytest.approx(0.45, abs=0.06)
    for name in ("complete", "sculptures_to_end", "museum_points", "neighbours"):
        assert {getattr(each, name) for each in drawn} == set(OPTIONS[name].values)
    assert {each.first_roll[1] for each in drawn} == {1, 2, 3}


def test_soap_fits_badly_scaled_inputs_far_better_than_adam():
    torch.manual_seed(0)
    inputs = 3 + torch.randn(256, 8) @ (torch.randn(8, 8) * torch.logspace(-2, 0, 8)[:, None])
    targets, losses = (inputs - 3) @ torch.randn(8, 8), []
    for kind in (lambda net: Soap(net, 1e-8, 0), lambda net: torch.optim.Adam(net.parameters())):
        optimizer = kind(network := torch.nn.Linear(8, 8))
        for step in range(300):
            optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / 300)
            optimizer.zero_grad()
            (loss := (network(inputs) - targets).square().mean()).backward()
            optimizer.step()
        losses.append(loss.item())
    assert losses[0] < losses[1] / 10


def test_a_run_from_nothing_repeats_resumes_and_is_an_agent(tmp_path):
    first = train(SMALL | NARROW | {"out": tmp_path / "a", "players": [2, 4]})
    with ThreadPoolExecutor(2) as pool:
        second = train(SMALL | NARROW | {"out": tmp_path / "b", "players": [2, 4]}, executor=pool)
    before, same = (Weights.load(path).tensors for path in (first, second))
    assert all((before[name] == same[name]).all() for name in before)
    after = Weights.load(resume(tmp_path / "a", steps=900)).tensors
    assert all((before[name] != after[name]).any() for name in before if name.endswith("weight"))
    agent = make(f"{tmp_path / 'a'},budget=2,temperature=0.5")
    assert len(agent.search(states := States.deal(3, seed=0)).lines) == 3
    written, made = make(tmp_path / "a" / "quantised.safetensors"), make(f"{first},quantised=true")
    assert (written.values(states) == made.values(states)).all()
    with pytest.raises(CubistError, match="quantised weights cannot learn"):
        train(SMALL | {"out": tmp_path / "c", "start": tmp_path / "a" / "quantised.safetensors"})


def test_a_widened_start_begins_with_the_same_outputs(tmp_path):
    config = TrainConfig(method="master", start="ppo+champion", width=300, policy_last_width=70)
    learner = MasterLearner(config)
    learner.close()
    learner.weights().save(tmp_path / "wide.safetensors")
    assert hidden_widths(learner.weights().part("value")) == [300, 64, 64]
    assert hidden_widths(learner.weights().part("policy")) == [128, 70]
    wide, states = make(tmp_path / "wide.safetensors"), States.deal(9, [2, 3, 4], 0)
    assert wide.priors(states) == pytest.approx(make("ppo").priors(states), abs=1e-4)
    endings = wide.search(states).endings
    assert wide.values(endings) == pytest.approx(make("champion").values(endings), abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"start": "ppo+ppo"}, "two policy networks"),
        ({"start": "champion", "width": 100}, "width must be at least the start's, which is 256"),
        ({"start": "grandmaster", "seat_features": "master"}, "cannot drop them"),
        ({"start": "ppo+nothing"}, "nothing"),
        ({"method": "value", "opponents": "planner"}, "takes no opponents"),
        ({"opponents": ["greedy", "planer"]}, "did you mean"),
        ({"method": "value", "start": "master"}, "needs value weights"),
    ],
)
def test_a_start_or_a_setting_that_does_not_fit_is_refused(settings, words, tmp_path):
    with pytest.raises(CubistError, match=words):
        train(SMALL | {"out": tmp_path / "run"} | settings)
    assert not (tmp_path / "run").exists()


def test_ppo_from_masters_policy_trains_only_its_new_critic_at_first(tmp_path):
    settings = {"start": "master", "num_envs": 2, "n_steps": 8, "critic_rounds": 2, "workers": 1}
    start = find_weights("master").part("policy").tensors

    def is_unchanged(path):
        return all((Weights.load(path).tensors[name] == start[name]).all() for name in start)

    assert is_unchanged(train(settings | {"out": tmp_path, "steps": 16, "check_games": 1}))
    assert is_unchanged(resume(tmp_path, steps=32))
    assert not is_unchanged(resume(tmp_path, steps=48))


def test_an_exploit_from_master_searches_and_is_compared_with_master(tmp_path):
    found = exploit("greedy", start="master", steps=1, games=2, out=tmp_path, workers=1)
    begun = Weights.load(found.before.agents[0].name)
    np.testing.assert_equal(begun.tensors, shipped_weights("master").tensors)
    assert Weights.load(tmp_path / "policy.safetensors").kind == "master"


def test_a_stored_run_resumes(tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "samples" / "run-2-master", tmp_path / "run"
    )
    before = Weights.load(folder / "policy.safetensors").tensors["value.layers.0.bias"]
    after = Weights.load(resume(folder, steps=400)).tensors["value.layers.0.bias"]
    assert 0 < np.abs(after - before).max() < 0.01
