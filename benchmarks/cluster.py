"""What does a block of games cost a cluster's client, and so how many workers can it feed?

    python benchmarks/cluster.py

It starts a scheduler in this process and two workers beside it, all on loopback. So the processor
time measured here is the client's and the scheduler's together.
"""

import pickle
import time
from functools import partial

from distributed import LocalCluster

from cubist_agents.play.cluster import connect
from cubist_agents.play.conditions import Conditions, enter
from cubist_agents.play.matches import Block, Match, play_block, warm
from cubist_agents.play.workers import run_blocks

MATCHES = (("greedy", "planner"), ("ppo", "planner"), ("champion,budget=300", "planner"))
SEEDS, TASKS = 128, 200
GIGABIT = 125e6  # bytes a second


def echo(results, block):
    """Moves a block's bytes both ways without playing it."""
    return results


def main():
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    dask = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **loopback)
    with dask, connect(dask.scheduler_address) as executor:
        for agents in MATCHES:
            block = Block(Match(tuple(enter(agents)), Conditions()), range(SEEDS))
            warm([block.match])
            began = time.process_time()
            results = play_block(block)
            playing = time.process_time() - began
            sent, received = len(pickle.dumps(block)), len(pickle.dumps(results))
            for tasks in (4, TASKS):  # the first round pays for imports
                began = time.process_time()
                list(run_blocks(partial(echo, results), [block] * tasks, executor=executor))
                feeding = (time.process_time() - began) / tasks
            print(
                f"{' against '.join(agents)}: {sent / 1000:.0f} kB out, {received / 1000:.0f} kB "
                f"back, {playing:.2f} s to play, {feeding * 1000:.1f} ms to feed; workers by "
                f"processor {playing / feeding:,.0f}, by a gigabit link "
                f"{playing * GIGABIT / (sent + received):,.0f}"
            )


if __name__ == "__main__":
    main()
