from .buffer import PackedRolloutBuffer
from .config import TrainConfig
from .policy import MoveScorerPolicy, as_agent, save_policy
from .training import resume, train
from .vec_env import CubistVecEnv, SolitaireVecEnv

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
