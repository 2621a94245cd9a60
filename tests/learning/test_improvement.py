"""Each learner plays better after a few seconds of training than it did before."""

from contextlib import closing

import torch

from cubist_agents import make
from cubist_agents.learning import TrainConfig, ppo
from cubist_agents.learning.expert_iteration import MasterLearner
from cubist_agents.learning.self_play import ValueLearner
from cubist_agents.play.runner import play_games
from cubist_agents.registry import from_weights

SEEDS = range(60)
# With no help from the planner's score, which plays well whatever the network says.
SEARCH = {"budget": 400, "prior": 0.0}  # a whole number would compile the search again

IMITATION = {"imitation_envs": 64, "imitation_batch_size": 128}
# A short horizon credits a move with its points soon, so that a few rounds are enough.
REINFORCEMENT = {"teacher": None, "opponents": "random", "gamma": 0.8, "learning_rate": 3e-3}
REINFORCEMENT |= {"num_envs": 64, "n_steps": 16, "batch_size": 256}
VALUE = {"method": "value", "games_per_task": 6, "search_budget": 60}
EXPERT = {"method": "master", "tasks": 1, "games_per_task": 8, "policy_width": 32}
EXPERT |= {"batch_size": 64, "learning_rate": 3e-3, "max_rounds": 15}
# With a smaller search, a run can go for many rounds before it stumbles on its first sculpture.
EXPERT |= {"teacher": None, "quick_share": 0.0, "search_budget": 40}


def before_and_after(kind, rounds, budget=None, **settings):
    torch.set_num_threads(1)
    with closing(kind(TrainConfig(width=32, workers=1, **settings))) as learner:
        before = learner.weights()
        for _ in range(rounds):
            learner.advance(0)
        both = before, learner.weights()
        options = SEARCH if before.kind == "value" else {"budget": budget}
        return [from_weights(each, "it", **options) for each in both]


def points_against_greedy(agent):
    return play_games([agent, make("greedy")], SEEDS).scores[:, 0].mean()


def test_ppo_improves_by_imitation():
    before, after = map(points_against_greedy, before_and_after(ppo.PPOLearner, 4, **IMITATION))
    assert after > before + 6


def test_ppo_improves_by_reinforcement_with_no_teacher():
    agents = before_and_after(ppo.PPOLearner, 16, **REINFORCEMENT)
    before, after = map(points_against_greedy, agents)
    assert after > before + 6


def test_expert_iteration_teaches_the_policy_from_nothing():
    agents = before_and_after(MasterLearner, 16, budget=0, **EXPERT)
    before, after = map(points_against_greedy, agents)
    assert after > before + 6


def test_the_value_learner_beats_the_network_that_it_began_with():
    before, after = before_and_after(ValueLearner, 10, **VALUE)
    first, second = play_games([after, before], SEEDS), play_games([before, after], SEEDS)
    assert (first.shares[:, 0] + second.shares[:, 1]).mean() / 2 > 0.6
