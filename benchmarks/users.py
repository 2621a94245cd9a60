"""A user's own network against ours: `ppo`'s weights in numpy and in torch, on public names."""

from importlib.resources import files
from itertools import count
from time import perf_counter

import numpy as np
from safetensors.numpy import load

from cubist_agents.arena import evaluate

from .stepping import random_actions, timer_of

KINDS, EFFECTS = 13, 7


class NumpyPolicy:
    def __init__(self):
        tensors = load((files("cubist_agents") / "networks" / "ppo.safetensors").read_bytes())
        self.scale = tensors["input_scale"]
        self.layers = [
            (tensors[f"layers.{n}.weight"], tensors[f"layers.{n}.bias"]) for n in range(3)
        ]

    def scores(self, inputs):
        for weight, bias in self.layers[:-1]:
            inputs = np.maximum(inputs @ weight.T + bias, 0)
        return inputs @ self.layers[-1][0][0]

    def act_batch(self, states):
        rows, actions, features = states.move_features()
        moves = np.arange(len(rows))
        inputs = np.zeros((len(rows), len(self.scale)), np.float32)
        inputs[moves, features[:, 0] - 1] = inputs[moves, KINDS + features[:, 3]] = 1
        inputs[:, KINDS + EFFECTS :] = features[:, 4:]
        scores = self.scores(inputs * self.scale)
        starts = rows.searchsorted(np.arange(len(states)))
        best = np.flatnonzero(scores == np.maximum.reduceat(scores, starts)[rows])
        return actions[best[best.searchsorted(starts)]]


class TorchPolicy(NumpyPolicy):
    def __init__(self):
        import torch

        super().__init__()
        torch.set_num_threads(1)
        self.torch, self.network = torch, torch.nn.Sequential()
        for weight, bias in self.layers:
            layer = torch.nn.Linear(*weight.shape[::-1])
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
            self.network.extend([layer, torch.nn.ReLU()])
        del self.network[-1]

    def scores(self, inputs):
        with self.torch.inference_mode():
            return self.network(self.torch.from_numpy(inputs))[:, 0].numpy()


POLICIES = {"ppo": "ppo", "numpy": NumpyPolicy, "torch": TorchPolicy}


def evaluations(policy, games=1000):
    """Games a second in a whole `evaluate` against `planner`, the start of the bot included."""
    seeds = count()

    def timer(_):
        began = perf_counter()
        result = evaluate([POLICIES[policy], "planner"], games=games, seed=next(seeds))
        assert not result.forfeits and result.agents[0].win_rate.value > 0.6
        return games / (perf_counter() - began)

    evaluate([POLICIES[policy], "planner"], games=2)
    return timer


def as_opponent(policy, games=256):
    """Steps a second of a `CubistVecEnv` against it, with random sensible moves for the learner."""
    from cubist_agents.learning import CubistVecEnv

    opponent = POLICIES[policy] if policy == "ppo" else POLICIES[policy]()
    envs, dice = (
        CubistVecEnv(games, opponents=opponent, observation="int8"),
        np.random.default_rng(0),
    )
    envs.seed(0)
    envs.reset()

    def step():
        actions, began = random_actions(envs.action_masks(), dice), perf_counter()
        envs.step(actions)
        return games, perf_counter() - began

    for _ in range(100):
        step()
    return timer_of(step)
