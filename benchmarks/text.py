"""The text env and the grading of answers, as timers for `make bench`."""

from time import perf_counter

from cubist_agents import make
from cubist_agents.text import TextEnv, grade, make_puzzles
from cubist_env import Move, States

from .stepping import timer_of


def turns():
    """The learner's whole turns, with `greedy`'s replies and resets. Choosing is not timed."""
    env, planner = TextEnv(), make("planner")
    env.reset(seed=0)

    def work():
        (line,) = planner.plan_batch(States.of(env.game))
        moves = [*map(Move.parse, line)]
        answer, start = f"Turn: {'; '.join(map(str, moves))}", perf_counter()
        if is_over := any(env.step(answer)[2:4]):
            env.reset()
        return is_over or moves[-1].kind == "end", perf_counter() - start

    return timer_of(work)


def answers():
    puzzles = list(make_puzzles(count=100))

    def work():
        start = perf_counter()
        assert all(grade(puzzle, f"Turn: {puzzle['best']}") for puzzle in puzzles)
        return len(puzzles), perf_counter() - start

    return timer_of(work)
