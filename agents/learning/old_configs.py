"""What a stored config.json may hold, or lack, that `TrainConfig` does not."""

from dataclasses import replace
from typing import Any

from cubist_env.rules.options import Rules, as_rules, changed_options

FORMAT_0_1 = "cubist-run/1"
RULE_KEYS = ("neighbours", "mirrors")  # these stand beside `rules`, and count where they differ


def as_keywords(stored: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in stored.items() if name not in ("format", *RULE_KEYS)}
    beside = Rules(**{name: stored[name] for name in RULE_KEYS if name in stored})
    given["rules"] = replace(as_rules(stored.get("rules")), **changed_options(beside))
    if isinstance(given.get("generated_decks"), bool):
        given["generated_decks"] = float(given["generated_decks"])
    return given


# The hyperparameters of release 0.1, whose runs did not record them. These never change.
_BOTH = {
    "last_width": 64,
    "max_rounds": 30,
    "generated_decks": 0.0,
    "deck_shapes": "all",
    "checks": 12,
    "check_games": 200,
    "checkpoint_seconds": 20.0,
}

RELEASE_0_1: dict[str, dict[str, Any]] = {
    "ppo": {
        **_BOTH,
        "width": 128,
        "learning_rate": 6e-4,
        "learning_rate_floor": 0.03,
        "adam_eps": 1e-5,
        "batch_size": 1024,
        "deck_pool": 20,
        "num_envs": 512,
        "n_steps": 32,
        "n_epochs": 2,
        "gamma": 1.0,
        "gae_lambda": 0.85,
        "clip_range": 0.2,
        "ent_coef": 0.003,
        "vf_coef": 0.5,
        "max_grad_norm": 1.0,
        "shortlist": 0.0,
        "reward": "score",
        "critic_rounds": 0,
        "deck_interval": 40,
        "imitation_share": 0.3,
        "imitation_learning_rate": 3e-3,
        "imitation_learning_rate_floor": 0.1,
        "imitation_envs": 512,
        "imitation_steps": 16,
        "imitation_batches": 32,
        "imitation_batch_size": 512,
        "imitation_memory": 24,
        "imitation_own_moves": 0.1,
        "league_agents": ("greedy", "planner", "first-planner", "stronger-planner"),
        "league_versions": 4,
        "league_interval": 50,
        "league_step": 0.002,
        "league_exponent": 3.0,
        "league_floor": 0.1,
    },
    "value": {
        **_BOTH,
        "width": 256,
        "learning_rate": 1.5e-3,
        "learning_rate_floor": 0.02,
        "adam_eps": 1e-8,
        "batch_size": 256,
        "deck_pool": 4,
        "td_lambda": 0.7,
        "weight_decay": 0.02,
        "warmup_rounds": 3,
        "replay_size": 300_000,
        "replay_share": 0.5,
        "replay_least": 20_000,
        "replay_ratio": 4.0,
        "averaging": 0.01,
        "early_averaging": 0.2,
        "tasks": 6,
        "games_per_task": 32,
        "search_budget": 160,
        "search_noise": 0.03,
        "search_prior": 0.01,
        "extra_prior": 2.0,
        "extra_prior_half_life": 5.0,
        "calibration_step": 0.02,
        "min_sharpness": 0.5,
        "max_sharpness": 2.0,
        "check_budget": 300,
    },
}
