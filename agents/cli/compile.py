"""`cubist compile`."""

from types import SimpleNamespace
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import printable

from .flags import command


@command(name="compile")
def compile_all() -> None:
    """Compile everything now, and not at its first use.

    This is for a Docker image or a cluster. The code is kept in CUBIST_CACHE_DIR or the user's
    cache folder, for this kind of processor.
    """
    from cubist_env.kernels.cache import cache_folder

    from ..play.compiling import compiling_ahead

    if cache_folder() is None:
        raise CubistError("there is no folder to keep the code in: set CUBIST_CACHE_DIR to one")
    with compiling_ahead("grandmaster", "champion", "ppo"):  # about half of the work
        use_every_part()
    print(f"Everything is compiled, in {printable(str(cache_folder()))}")


def use_every_part() -> None:
    from cubist_env import BatchEnv, Game, States, cubist_v0

    from ..bots.host import load_engine, load_states
    from ..networks.policy import score_moves
    from ..play.runner import play_games
    from ..players.guided.search_with import search_with
    from ..prompts import table_text
    from ..registry import built_in, shipped_weights
    from ..study.analysis import analyse
    from ..study.review import review

    load_engine()
    (env := cubist_v0.env()).reset(seed=0)
    env.step("end")
    (batch := BatchEnv(1)).reset(0)
    batch.step(batch.play_randomly(1).action_mask.argmax(axis=1))
    game = Game(2, 0)
    States.of(game).shuffled(0)[0].observe(observation="planes")
    built_in("planner").act(game), load_states()  # the worker has begun with the move features
    for name in ("random", "ppo", "champion", "grandmaster"):
        built_in(name).act(game)
    outsider = SimpleNamespace(plan_batch=built_in("planner").plan_batch)  # its lines are checked
    played = play_games([outsider, built_in("champion")], [0], max_rounds=3)
    review(played.record(0)), review(played.record(0), judge="champion")
    analyse(game, 1, 1), table_text(game)
    built_in("ppo").priors(states := States.of(game))  # type: ignore[attr-defined]
    guided: Any = built_in("grandmaster")
    for agent in (guided, search_with(guided, 1)):
        agent.search(states), agent.best_turns(game), agent.values(states, search=False)
    built_in("grandmaster,budget=8,depth=2").act(game)
    score_moves(shipped_weights("ppo").network(), states.move_features()[2])
