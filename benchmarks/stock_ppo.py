"""SB3's own MlpPolicy on the flat observation, as a baseline of the whole game or of solitaire.

python -m benchmarks.stock_ppo --steps 100000 --out runs/stock
cubist evaluate runs/stock/bot.py:load greedy
"""

import pickle
import shutil
from pathlib import Path

import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from cubist_agents.learning import CubistVecEnv, SolitaireVecEnv, as_agent

ENVS = 128


def load():
    """The saved agent. A zip of SB3's would not hold the statistics of VecNormalize."""
    return pickle.loads(Path(__file__).with_name("agent.pickle").read_bytes())


def main(
    out: Path = Path("runs/stock"), steps: int = 1_000_000, seed: int = 0, solitaire: bool = False
) -> None:
    torch.set_num_threads(1)
    if solitaire:
        envs = SolitaireVecEnv(ENVS, observation="float", reward="turns")
    else:
        envs = CubistVecEnv(ENVS, observation="float")
    model = MaskablePPO(
        "MlpPolicy",
        VecNormalize(envs, norm_reward=False),
        learning_rate=lambda left: 3e-3 * min(max(3 * left, 0), 1),
        n_steps=32,
        batch_size=256,
        n_epochs=1,
        gamma=1,
        gae_lambda=0.85,
        ent_coef=0.01,
        seed=seed * ENVS,  # each env adds its number, and no two runs should share a game
    )
    out.mkdir(parents=True, exist_ok=True)
    (out / "agent.pickle").write_bytes(pickle.dumps(as_agent(model.learn(steps))))
    shutil.copyfile(__file__, out / "bot.py")


if __name__ == "__main__":
    typer.run(main)
