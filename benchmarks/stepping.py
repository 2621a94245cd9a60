"""Random play in Cubist and in its peers. Each function sets up and returns a timer.

A timer plays for about so many seconds and gives steps a second. Every step makes the whole
observation and the mask, unless the name says otherwise. In a batch only the step is timed.
"""

import os
import random
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

import numpy as np

from cubist_env import BatchEnv, cubist_v0


def timer_of(work):
    """`work()` gives a number of steps and the seconds that they took."""

    def timer(seconds):
        steps = spent = 0
        while spent < seconds:
            more_steps, more_seconds = work()
            steps, spent = steps + more_steps, spent + more_seconds
        return steps / spent

    timer(0.05)
    return timer


_own = {}  # in each process of `in_two_processes`


def _time_here(set_up, cores, seconds):
    if not _own:
        if cores:
            os.sched_setaffinity(0, cores)
        _own["timer"] = set_up()
    return _own["timer"](seconds)


def in_two_processes(set_up, cores):
    """The sum of two copies of a measure, each on a core of its own: what threads could reach."""
    pools = [ProcessPoolExecutor(1, get_context("spawn")) for _ in range(2)]

    def timer(seconds):
        places = zip(pools, (cores[:1], cores[1:2]), strict=True)
        rates = [pool.submit(_time_here, set_up, core, seconds) for pool, core in places]
        return sum(rate.result() for rate in rates)

    timer(0.05)
    return timer


def aec(env):
    """The same loop for every AEC env. Choosing a move and resetting are timed too."""
    uniform = random.Random(0).random
    env.reset(seed=0)

    def play_a_game():
        steps, began = 0, perf_counter()
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                (allowed,) = seen["action_mask"].view(bool).nonzero()
                env.step(allowed.item(int(uniform() * len(allowed))))
                steps += 1
        return steps, perf_counter() - began

    return timer_of(play_a_game)


def cubist_aec():
    return aec(cubist_v0.env())


def connect_four_aec():
    with warnings.catch_warnings(action="ignore"):
        from pettingzoo.classic import connect_four_v3

    return aec(connect_four_v3.env())


def random_actions(masks, dice):
    """A uniform choice in each row, by the set bits alone so as not to flush the cache."""
    places = np.flatnonzero(np.asarray(masks).view(bool))
    edges = places.searchsorted(np.arange(len(masks) + 1) * masks.shape[1])
    chosen = edges[:-1] + (dice.random(len(masks)) * np.diff(edges)).astype(int)
    return places[chosen] % masks.shape[1]


def cubist_batch(games=4096, reuse=False, **options):
    batch, dice = BatchEnv(games, mask="sensible", **options), np.random.default_rng(0)
    batch.reset(seed=0)
    step = batch.play_randomly(1000)

    def one_step():
        nonlocal step
        actions = random_actions(step.action_mask, dice)
        began = perf_counter()
        step = batch.step(actions, out=step if reuse else None)
        return games, perf_counter() - began

    return timer_of(one_step)


def cubist_states(rows=4096, pool=16384):
    """A search's inner loop: rows gathered from a pool are stepped, observed and masked."""
    batch, dice = BatchEnv(pool, mask="sensible"), np.random.default_rng(0)
    batch.reset(seed=0)
    batch.play_randomly(1000)
    states = batch.states

    def one_step():
        chosen = dice.integers(pool, size=rows)
        actions = random_actions(states[chosen].action_mask("sensible"), dice)
        seed, began = dice.integers(1 << 62), perf_counter()
        after = states.step(actions, seed, chosen)
        after.observe(), after.action_mask("sensible")
        return rows, perf_counter() - began

    return timer_of(one_step)


def cubist_playouts(mask="legal"):
    batch = BatchEnv(256, mask=mask)
    batch.reset(seed=0)

    def playouts():
        began = perf_counter()
        batch.play_randomly(1000)
        return len(batch) * 1000, perf_counter() - began

    return timer_of(playouts)


def open_spiel_backgammon(observe=True):
    """Its rolls are timed but not counted as steps, as ours are."""
    import pyspiel

    game, dice = pyspiel.load_game("backgammon"), random.Random(0)

    def play_a_game():
        steps, began = 0, perf_counter()
        state = game.new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(dice.choices(*zip(*state.chance_outcomes(), strict=True))[0])
                continue
            if observe:
                state.observation_tensor()
                state.legal_actions_mask()
            state.apply_action(dice.choice(state.legal_actions()))
            steps += 1
        return steps, perf_counter() - began

    return timer_of(play_a_game)


def pgx_batch(name, games=4096):
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env, dice = pgx.make(name), np.random.default_rng(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), games))

    def one_step():
        nonlocal state
        actions = random_actions(np.asarray(state.legal_action_mask), dice).astype(np.int32)
        keys = jax.random.split(jax.random.PRNGKey(dice.integers(2**31)), games)
        inputs = jax.block_until_ready((jax.numpy.asarray(actions), keys))
        began = perf_counter()
        state = jax.block_until_ready(step(state, *inputs))
        return games, perf_counter() - began

    one_step()
    return timer_of(one_step)
