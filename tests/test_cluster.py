"""A real scheduler and two worker processes, all on loopback."""

import json
import os
import socket

import psutil
import pytest

from cubist_agents.arena import evaluate, tournament
from cubist_agents.arena.cluster import connect
from cubist_env import CubistError, Deck

distributed = pytest.importorskip("distributed")

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


def test_results_equal_the_local_ones_even_when_a_worker_is_killed(cubist, tmp_path, monkeypatch):
    field, options = ["greedy", "ppo"], {"games": 256, "deck": Deck.generate(3), "max_rounds": 15}
    local = tournament(field, **options)
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as dask:
        with distributed.Client(dask) as client:
            pids = list(client.run(os.getpid).values())

        def kill_one(done, total):
            if len(pids) == 2:
                assert done < total / 2
                psutil.Process(pids.pop()).kill()

        with connect(dask.scheduler_address) as executor:
            assert executor.workers == 2
            assert tournament(field, executor=executor, progress=kill_one, **options) == local
        assert len(pids) == 1

        # The workers are in another folder, so these paths mean nothing to them.
        monkeypatch.chdir(tmp_path)
        options["deck"].save("deck.toml")
        words = "evaluate ppo planner --games 8 --deck deck.toml --records games --json out.json"
        assert cubist(words, "--cluster", dask.scheduler_address)[0] == 0
    expected = evaluate(["ppo", "planner"], games=8, deck="deck.toml").to_dict()
    assert json.loads((tmp_path / "out.json").read_text()) == expected
    assert len(list((tmp_path / "games").iterdir())) == 8


def test_a_scheduler_that_is_not_there_is_a_clear_error(cubist, monkeypatch):
    monkeypatch.setattr("cubist_agents.arena.cluster.CONNECT_TIME", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        status, text = cubist(f"evaluate greedy --cluster 127.0.0.1:{closed.getsockname()[1]}")
    assert status == 2
    assert "no Dask scheduler answers there" in text


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:99999", "inproc://x"])
def test_a_malformed_address_is_refused_without_connecting(address):
    with pytest.raises(CubistError, match="not a scheduler's address"), connect(address):
        pass
