"""MaskablePPO learns to beat `greedy`, on one core: python examples/sb3_maskable_ppo.py

The policy is one small network that scores each move from its features. So what it learns about
one cell or one card holds for the others, where SB3's own MlpPolicy must learn each by itself.
"""

import time
from pathlib import Path

import torch
import typer
from sb3_contrib import MaskablePPO

from cubist_agents.arena import evaluate
from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy, PackedRolloutBuffer, save_policy

ROLLOUT = 16  # steps of each game between updates


def main(
    steps: int = 1_200_000,
    envs: int = 256,
    checks: int = 6,
    games: int = 1000,
    seed: int = 0,
    out: Path = Path("policy.safetensors"),
) -> None:
    torch.set_num_threads(1)  # more would gain little with so small a network
    # A new policy loses to greedy whatever it does, and on some seeds never learns to build.
    # int8 is the fastest form, and this policy scales its own inputs.
    env = CubistVecEnv(envs, opponents="random", move_features="packed", observation="int8")
    model = MaskablePPO(
        MoveScorerPolicy,
        env,
        rollout_buffer_class=PackedRolloutBuffer,
        policy_kwargs={"net_arch": [64, 32]},
        learning_rate=4e-3,
        n_steps=ROLLOUT,
        batch_size=envs * ROLLOUT // 4,
        n_epochs=2,
        gamma=0.99,
        gae_lambda=0.8,
        ent_coef=0.01,
        seed=seed,
    )
    for check in range(1, checks + 1):
        model.learn(steps * check // checks - model.num_timesteps, reset_num_timesteps=False)
        env.set_opponents("greedy")
        save_policy(model, out)
        wins = evaluate([out, "greedy"], games=games, seed=seed * checks + check).agents[0].win_rate
        print(f"{model.num_timesteps:,} steps, {time.process_time():.0f} s of CPU: wins {wins:.1%}")
    print(f"To measure it: cubist evaluate {out} planner")


if __name__ == "__main__":
    typer.run(main)
