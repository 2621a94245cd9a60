from .buffer import PackedRolloutBuffer
from .config import TrainConfig
from .policy import MoveScorerPolicy, save_policy
from .sb3_agent import as_agent
from .solitaire import SolitaireVecEnv
from .training import resume, train
from .vec_env import CubistVecEnv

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
