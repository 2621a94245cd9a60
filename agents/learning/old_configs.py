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


# Release 0.1's runs did not record their hyperparameters. These are the ones whose defaults have
# changed since. A test holds all its values, and fails if another default changes.
RELEASE_0_1: dict[str, dict[str, Any]] = {
    "ppo": {
        "last_width": 64,
        "deck_shapes": "all",
        "width": 128,
        "learning_rate": 0.0006,
        "batch_size": 1024,
        "num_envs": 512,
        "n_steps": 32,
        "gae_lambda": 0.85,
        "shortlist": 0.0,
        "critic_rounds": 0,
        "imitation_share": 0.3,
        "imitation_learning_rate": 0.003,
        "imitation_envs": 512,
        "imitation_steps": 16,
        "imitation_batches": 32,
        "imitation_batch_size": 512,
        "imitation_memory": 24,
        "league_agents": ("greedy", "planner", "first-planner", "stronger-planner"),
    },
    "value": {"deck_shapes": "all"},
}
