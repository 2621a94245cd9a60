"""Plain MaskablePPO learns to build one card: python examples/solitaire_ppo.py"""

import time

import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, EveryNTimesteps

from cubist_agents import solitaire_regret, solve
from cubist_agents.learning import SolitaireVecEnv

TEST_SEED = 1_000_000  # far from those of training, which are the seed plus each env's number


def report(model: MaskablePPO, card: str, episodes: int) -> None:
    regret = solitaire_regret(model, [card], episodes=episodes, seed=TEST_SEED)
    print(
        f"{model.num_timesteps:>9,} steps, {time.process_time():3.0f} s of CPU: "
        f"regret {regret.mean:.3f}, {regret.unfinished} of {episodes:,} unfinished",
        flush=True,
    )


class Curve(BaseCallback):
    def __init__(self, card: str, episodes: int) -> None:
        super().__init__()
        self.card, self.episodes = card, episodes

    def _on_step(self) -> bool:
        report(self.model, self.card, self.episodes)
        return True


def main(card: str = "bench", steps: int = 750_000, seed: int = 0, episodes: int = 1000) -> None:
    torch.set_num_threads(1)
    print(f"The best play builds {card} in {solve(card).turns:.3f} turns. Regret is any more.")
    model = MaskablePPO(
        "MlpPolicy",
        SolitaireVecEnv(64, cards=[card]),
        # Only a turn's last move is paid for. With a discount, or with much trust in a new critic,
        # it would seem to pay to put that off by building and abandoning.
        gamma=1.0,
        gae_lambda=0.95,
        learning_rate=lambda left: 2e-3 * left,
        n_steps=64,
        batch_size=256,
        n_epochs=1,  # new steps cost far less than updates
        seed=seed,
    )
    model.learn(steps, callback=EveryNTimesteps(128_000, Curve(card, episodes)))
    report(model, card, episodes)


if __name__ == "__main__":
    typer.run(main)
