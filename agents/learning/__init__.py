"""Training. This is the only part of Cubist that needs torch."""

from typing import TYPE_CHECKING

from cubist_env.lazy import lazy_exports

from ..extras import require

require("train")

if TYPE_CHECKING:
    from .config import TrainConfig
    from .policy import MoveScorerPolicy, save_policy
    from .training import resume, train
    from .vec_env import CubistVecEnv

__all__ = ["CubistVecEnv", "MoveScorerPolicy", "TrainConfig", "resume", "save_policy", "train"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "CubistVecEnv": ".vec_env",
        "MoveScorerPolicy": ".policy",
        "TrainConfig": ".config",
        "resume": ".training",
        "save_policy": ".policy",
        "train": ".training",
    },
)
