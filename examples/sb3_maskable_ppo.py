"""Plain MaskablePPO on the one-seat env: python examples/sb3_maskable_ppo.py --processes"""

from pathlib import Path

import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv


def main(
    steps: int = 100_000, envs: int = 8, processes: bool = False, out: Path = Path("model.zip")
) -> None:
    torch.set_num_threads(1)  # leave the other cores to the envs
    env = make_vec_env(
        "cubist_env:Cubist-v0",
        n_envs=envs,
        seed=0,
        env_kwargs={"players": 2, "opponents": "greedy"},
        vec_env_cls=SubprocVecEnv if processes else DummyVecEnv,
    )
    # MaskablePPO finds the env's `action_masks()` by itself.
    model = MaskablePPO("MlpPolicy", env, n_steps=128, batch_size=256, n_epochs=4, verbose=1)
    model.learn(steps).save(out)
    env.close()
    print(f"To measure it: cubist evaluate sb3:{out} greedy")


if __name__ == "__main__":
    typer.run(main)
