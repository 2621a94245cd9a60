"""Tianshou's masked DQN on the one-seat env: python examples/tianshou_dqn.py"""

import shutil
from pathlib import Path

import gymnasium
import torch
import typer
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from cubist_env import States


class WithMask(gymnasium.ObservationWrapper):
    """Tianshou looks for the mask inside the observation."""

    def observation(self, observation):
        return {"obs": observation, "mask": self.env.get_wrapper_attr("action_masks")()}


def make_env() -> gymnasium.Env:
    return WithMask(gymnasium.make("cubist_env:Cubist-v0", opponents="greedy", on_illegal="raise"))


def make_net() -> Net:
    return Net(state_shape=901, action_shape=672, hidden_sizes=[128, 128])


class Bot:
    """The trained network as an agent. `main` saves a copy of this file beside the weights."""

    def __init__(self) -> None:
        self.net = make_net()
        self.net.load_state_dict(torch.load(Path(__file__).with_name("weights.pt")))

    @torch.no_grad()
    def act_batch(self, states: States):
        values, _ = self.net(states.observe())
        offered = torch.from_numpy(states.action_mask("sensible"))
        return values.where(offered, -torch.inf).argmax(1)


def main(steps: int = 100_000, out: Path = Path("runs/tianshou")) -> None:
    torch.manual_seed(0)
    env, envs = make_env(), DummyVectorEnv([make_env] * 8)
    net = make_net()
    policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.1)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=3e-4),
        n_step_return_horizon=5,
        target_update_freq=200,
    )
    collector = Collector(dqn, envs, VectorReplayBuffer(50_000, len(envs)), exploration_noise=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=256,
            update_step_num_gradient_steps_per_sample=0.05,
        )
    )
    print(f"{collector.collect_step:,} steps in {collector.collect_episode:,} finished games")
    out.mkdir(parents=True, exist_ok=True)
    torch.save(net.state_dict(), out / "weights.pt")
    shutil.copyfile(__file__, out / "bot.py")
    print(f"To measure it: cubist evaluate {out / 'bot.py'}:Bot greedy")


if __name__ == "__main__":
    typer.run(main)
