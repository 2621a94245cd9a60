from .buffer import PackedRolloutBuffer
from .config import TrainConfig
from .policy import MoveScorerPolicy, as_agent, save_policy
from .sb3.vec_env import CubistVecEnv, SolitaireVecEnv
from .training import resume, train

__all__ = [
    "CubistVecEnv",
    "MoveScorerPolicy",
    "PackedRolloutBuffer",
    "SolitaireVecEnv",
    "TrainConfig",
    "as_agent",
    "resume",
    "save_policy",
    "train",
]
