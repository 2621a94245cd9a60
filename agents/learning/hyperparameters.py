"""Every hyperparameter of the learners, with its defaults, its range and its line of help."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from cubist_env.declared import FLAG, Check, Option, choice, options_of, real, whole

from .names import AGENTS_OR_NONE

METHODS = ("ppo", "value", "master")

# `TrainConfig` holds None for "the method's default". A learner is given numbers.
Int = TypeVar("Int", bound=int | None)
Float = TypeVar("Float", bound=float | None)


@dataclass(frozen=True, kw_only=True)
class Hyperparameter(Option):
    defaults: Mapping[str, Any]  # for each method that uses it


def _group(title: str, *methods: str) -> Callable[..., Any]:
    def declare(default: Any, check: Check, text: str, fixed: bool = False) -> Any:
        """`default` may be a dict by method. If `fixed`, the field holds it in place of None."""
        if isinstance(default, dict):
            defaults = default
            shown = ", ".join(f"{value} for {method}" for method, value in default.items())
        else:
            defaults = dict.fromkeys(methods, default)
            shown = ", ".join(default) if isinstance(default, tuple) else str(default)
        held, check = (default, check) if fixed else (None, check.or_none())
        return Hyperparameter(held, check, text, title, shown=shown, defaults=defaults).field()

    return declare


_all = _group("Every method", *METHODS)
_ppo = _group("PPO", "ppo")
_imitation = _group("PPO: imitation, with a teacher and no start", "ppo")
_pool = _group("PPO: the opponent pool, with no opponents named", "ppo")
_value = _group("Value and master: learning", "value", "master")
_self_play = _group("Value and master: self-play", "value", "master")
_champion = _group("Value: the search", "value")
_master = _group("Master: the policy and the search", "master")
_calibration = _group("Value and master: calibration", "value", "master")
_curve = _group("Learning curve and checkpoints", *METHODS)

SHARE, COUNT = real(0, 1), whole(1, 1_000_000)

# The defaults that differ in a run with a start, whose weights need smaller steps than new ones.
WITH_START = {"ppo": {"learning_rate": 6e-4}, "master": {"learning_rate": 1e-3}}
WIDTHS = ("width", "last_width", "policy_width", "policy_last_width")  # a start has its own
# And in a run with a user's network, which takes none of those that are None.
WITH_NETWORK: dict[str, Any] = {
    "optimizer": "adamw",
    "learning_rate": 2e-3,
    "tasks": 2,
    "games_per_task": 64,
    "replay_size": 100_000,
    "imitation_rounds": 100,
    "search_budget": 32,
    **dict.fromkeys([*WIDTHS, "seat_features"]),
    **dict.fromkeys(["calibration_step", "min_sharpness", "max_sharpness"]),
}


@dataclass(kw_only=True, eq=False)
class Hyperparameters(Generic[Int, Float]):
    """A round is one cycle of playing and then learning, of about a second."""

    width: Int = _all(
        {"ppo": 64, "value": 256, "master": 512},
        whole(16, 1024),
        "Units in the first hidden layer; for master, of its value network.",
    )
    last_width: Int = _all(
        {"ppo": 32, "value": 64, "master": 128}, whole(2, 1024), "Units in the last hidden layer."
    )
    learning_rate: Float = _all(
        {"ppo": 8e-3, "value": 1.5e-3, "master": 4e-3},
        SHARE,
        "Adam's rate at first. It falls linearly. With a start: 0.0006, and 0.001 for master.",
    )
    learning_rate_floor: Float = _all(
        {"ppo": 0.03, "value": 0.02, "master": 0.02},
        SHARE,
        "The share of that rate at which it stops falling.",
    )
    adam_eps: Float = _all(
        {"ppo": 1e-5, "value": 1e-8, "master": 1e-8}, real(1e-12, 1), "Adam's epsilon."
    )
    batch_size: Int = _all(
        {"ppo": 2048, "value": 256, "master": 512}, whole(2, 65_536), "Examples in a minibatch."
    )
    max_rounds: Int = _all(
        30, whole(1, 1000), "Rounds of play at which a training game is cut off."
    )
    generated_decks: float = _all(0.0, SHARE, "The share of games on generated decks.", fixed=True)
    deck_shapes: str | None = _all(
        "training",
        choice("all", "training"),
        "Their shapes: all, or all but those that are held out for tests.",
    )
    deck_pool: Int = _all(
        {"ppo": 20, "value": 4, "master": 4}, whole(1, 200), "Decks in one batch of games."
    )

    num_envs: Int = _ppo(1024, whole(1, 16_384), "Games played at once.")
    n_steps: Int = _ppo(16, whole(2, 4096), "Steps of each game in a rollout.")
    n_epochs: Int = _ppo(2, whole(1, 1000), "Passes over each rollout.")
    gamma: Float = _ppo(1.0, SHARE, "The discount for each step.")
    gae_lambda: Float = _ppo(0.75, SHARE, "The lambda of generalised advantage estimation.")
    clip_range: Float = _ppo(0.2, real(0.001, 10), "How far from 1 a probability ratio is clipped.")
    ent_coef: Float = _ppo(0.003, real(0, 10), "The weight of the entropy bonus.")
    vf_coef: Float = _ppo(0.5, real(0, 100), "The weight of the critic's loss.")
    max_grad_norm: Float = _ppo(1.0, real(1e-6, 1e6), "The norm at which gradients are clipped.")
    shortlist: Float = _ppo(0.01, SHARE, "A move's least chance, over the best's, to be tried.")
    reward: str | None = _ppo("score", choice("score", "win"), "The envs' reward.")
    critic_rounds: Int = _ppo(
        20, whole(0, 1_000_000), "Rounds in which only the critic learns, if the start has none."
    )
    deck_interval: Int = _ppo(40, COUNT, "Rounds between new generated decks.")

    imitation_share: Float = _imitation(0.12, SHARE, "The share of the run spent imitating.")
    imitation_learning_rate: Float = _imitation(6e-3, SHARE, "Adam's rate at first.")
    imitation_learning_rate_floor: Float = _imitation(
        0.1, SHARE, "The share of that rate at which it stops falling."
    )
    imitation_envs: Int = _imitation(256, whole(1, 16_384), "Games played at once.")
    imitation_steps: Int = _imitation(8, whole(1, 4096), "Steps of each game in a round.")
    imitation_batches: Int = _imitation(96, COUNT, "Minibatches in a round.")
    imitation_batch_size: Int = _imitation(128, whole(1, 65_536), "Examples in a minibatch.")
    imitation_memory: Int = _imitation(100, COUNT, "Rounds for which an example is kept.")
    imitation_own_moves: Float = _imitation(
        0.1, SHARE, "The share of moves made by the policy, not the teacher; one a step at least."
    )

    # These two are soon beaten, and so seldom met. planner would slow a round by a third.
    league_agents: Sequence[str] | None = _pool(
        ("greedy", "stronger-planner"), AGENTS_OR_NONE, "The members that do not learn, or none."
    )
    league_versions: Int = _pool(4, whole(2, 64), "Versions of the policy, with the present one.")
    league_interval: Int = _pool(50, COUNT, "Rounds between snapshots of the policy.")
    league_step: Float = _pool(0.002, SHARE, "A game's weight in the record against a member.")
    league_exponent: Float = _pool(3.0, real(0, 20), "How strongly hard members are favoured.")
    league_floor: Float = _pool(0.1, real(0.001, 2), "The least priority, before the exponent.")

    td_lambda: Float = _value({"value": 0.7, "master": 0.8}, SHARE, "The lambda of the TD targets.")
    weight_decay: Float = _value(0.02, SHARE, "AdamW's weight decay.")
    warmup_rounds: Int = _value(3, COUNT, "Rounds over which the learning rate rises.")
    replay_size: Int = _value(300_000, whole(1, 10_000_000), "Examples kept for each table size.")
    replay_share: Float = _value(0.5, SHARE, "The newest share of all examples that is sampled.")
    replay_least: Int = _value(20_000, whole(1, 10_000_000), "The fewest that this share may be.")
    replay_ratio: Float = _value(
        {"value": 4.0, "master": 2.0},
        real(0.01, 1000),
        "Times that an example is used, on average.",
    )
    averaging: Float = _value(0.01, SHARE, "The step of the running mean of weights that plays.")
    early_averaging: Float = _value(0.2, SHARE, "Over the round's number, that step if larger.")

    tasks: Int = _self_play(
        {"value": 6, "master": 4},
        whole(1, 1024),
        "Tasks in a round; each runs on one thread or worker.",
    )
    games_per_task: Int = _self_play(32, whole(1, 4096), "Games in a task.")
    search_budget: Int = _self_play(
        {"value": 160, "master": 48}, whole(1, 8000), "Positions in a full search."
    )

    search_noise: Float = _champion(0.03, real(0, 10), "Gumbel noise on each ending, in log-odds.")
    search_prior: Float = _champion(0.01, real(0, 100), "The weight of the planner's score.")
    extra_prior: Float = _champion(2.0, real(0, 100), "Added to that at first, with no start.")
    extra_prior_half_life: Float = _champion(5.0, real(0.01, 1e6), "Rounds in which it halves.")

    policy_width: Int = _master(256, whole(16, 1024), "Units in the policy's first hidden layer.")
    policy_last_width: Int = _master(64, whole(2, 1024), "Units in its last hidden layer.")
    precision: str | None = _master(
        "float32",
        choice("float32", "bfloat16"),
        "Of the learning. bfloat16 is faster on newer chips.",
    )
    optimizer: str | None = _master(
        "soap", choice("soap", "adamw"), "SOAP needs fewer examples, and AdamW less time a step."
    )
    seat_features: str | None = _master(
        "grandmaster",
        choice("master", "grandmaster"),
        "Whose features the value network reads. Only grandmaster's show every rule option.",
    )
    house_rules: Float = _master(0.0, SHARE, "The share of games under random rule options.")
    imitation_rounds: Int = _master(
        3, whole(0, 1_000_000), "Rounds of the teacher's games, with no start."
    )
    quick_share: Float = _master(
        0.8, SHARE, "The share of searches that are quick, and teach only the value network."
    )
    quick_budget: Int = _master(8, whole(0, 8000), "Positions in a quick search.")
    prune: bool | None = _master(
        False, FLAG, "Skip unlikely lines, as grandmaster does. It suits a well-trained start."
    )
    search_temperature: Float = _master(1.0, real(0, 100), "How much the search varies its play.")
    target_temperature: Float = _master(
        0.05,
        real(0.001, 10),
        "The log-odds that make a move e times likelier in the policy's target.",
    )

    calibration_step: Float = _calibration(0.02, SHARE, "The share of a Newton step in a round.")
    min_sharpness: Float = _calibration(
        0.5, real(0.01, 1), "The least factor on the network's scores."
    )
    max_sharpness: Float = _calibration(2.0, real(1, 100), "The greatest such factor.")

    checks: Int = _curve(12, whole(1, 10_000), "Points on the learning curve.")
    check_games: int = _curve(200, COUNT, "Games for each point of the curve.", fixed=True)
    check_budget: Int = _curve(
        {"value": 300, "master": 16},
        COUNT,
        "Positions in a search there; for master, 10,000 at most.",
    )
    checkpoint_seconds: Float = _curve(20.0, real(0, 1e6), "Seconds between checkpoints.")


InForce = Hyperparameters[int, float]
HYPERPARAMETERS = cast(dict[str, Hyperparameter], options_of(Hyperparameters))
