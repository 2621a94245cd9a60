"""Plain MaskablePPO learns to build one card: python examples/solitaire_ppo.py"""

import time

import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, EveryNTimesteps

from cubist_agents import solitaire_regret, solve
from cubist_agents.learning import SolitaireVecEnv

TEST_SEED = 2_000_000  # far from those of training, which are the seed plus each env's number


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


def main(card: str = "bench", steps: int = 300_000, seed: int = 0, episodes: int = 1000) -> None:
    torch.set_num_threads(1)
    print(f"The best play builds {card} in {solve(card).turns:.3f} turns. Regret is any more.")
    # These make SB3's usual rollout of 2,048 steps, which one env would gather more slowly.
    model = MaskablePPO("MlpPolicy", SolitaireVecEnv(32, cards=[card]), n_steps=64, seed=seed)
    model.learn(steps, callback=EveryNTimesteps(50_000, Curve(card, episodes)))
    report(model, card, episodes)


if __name__ == "__main__":
    typer.run(main)
