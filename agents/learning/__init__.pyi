from .buffer import PackedRolloutBuffer
from .config import TrainConfig
from .policy import MoveScorerPolicy, save_policy
from .training import resume, train
from .vec_env import CubistVecEnv

__all__ = [
    "CubistVecEnv",
    "MoveScorerPolicy",
    "PackedRolloutBuffer",
    "TrainConfig",
    "resume",
    "save_policy",
    "train",
]
