"""A real scheduler and two worker processes, all on loopback."""

import os
import socket
from importlib import metadata

import psutil
import pytest

from cubist_agents.arena import tournament
from cubist_agents.networks.weights import Weights
from cubist_agents.play.cluster import connect
from cubist_env import CubistError, Deck

distributed = pytest.importorskip("distributed")

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


@pytest.fixture(scope="module")
def dask():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


def test_results_equal_the_local_ones_even_when_a_worker_is_killed(dask):
    field, options = ["greedy", "ppo"], {"games": 256, "deck": Deck.generate(3), "max_rounds": 15}
    options["seed"] = 0
    local = tournament(field, **options)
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


@pytest.mark.parametrize(
    ("words", "files"),
    [
        ("evaluate ppo planner --games 8 --json {0}/out.json --records {0}/games", "**/*.json*"),
        ("study greedy --games 40 --appraised 1 --max-rounds 5 --out {0}", "*.csv"),
        (
            "train --method value --steps 1 --games-per-task 1 --check-games 2 --out {0}",
            "policy.safetensors",
        ),
    ],
    ids=["evaluate", "study", "train"],
)
def test_a_command_writes_the_same_files_on_a_cluster(
    words, files, dask, cubist, tmp_path, monkeypatch
):
    def written(folder, *more):
        status, text = cubist(
            words.format(folder), "--seed", 0, "--deck", "deck.toml", "--workers", 1, *more
        )
        assert status == 0, text
        return {path.name: contents(path) for path in (tmp_path / folder).glob(files)}

    monkeypatch.chdir(tmp_path)  # the workers are in another folder, and cannot find the deck
    Deck.generate(3).save("deck.toml")
    local, before = written("here"), dask.scheduler.n_tasks
    assert local and written("there", "--cluster", dask.scheduler_address) == local
    assert dask.scheduler.n_tasks > before


@pytest.mark.parametrize(
    ("theirs", "message"), [(None, "needs cubist-env"), ("0.0.1", "has cubist-env 0.0.1")]
)
def test_a_worker_without_our_version_is_named_whenever_it_joins(dask, theirs, message):
    def swap_install():
        def version(name):
            if theirs is None:
                raise metadata.PackageNotFoundError(name)
            return theirs

        metadata.version, metadata.real = version, metadata.version

    def swap_back():
        metadata.version = metadata.real

    with distributed.Client(dask) as client:
        client.wait_for_workers(2)
        workers, played = list(client.nthreads()), []
        named = pytest.raises(CubistError, match=rf"127\.0\.0\.1:\d+ {message}")
        try:
            with named, connect(dask.scheduler_address) as executor:
                client.run(swap_install)
                played.append(executor.submit(int).result())
            client.run(swap_back, workers=workers[:1])
            named = pytest.raises(CubistError, match=f"{workers[1]} {message}")
            with named, connect(dask.scheduler_address):
                pass
        finally:
            client.run(swap_back)
    assert not played


def contents(path):
    if path.suffix == ".safetensors":  # its header's keys come in any order
        return {name: part.tolist() for name, part in Weights.load(path).tensors.items()}
    return path.read_text()


def test_a_scheduler_that_is_not_there_is_a_clear_error(cubist, monkeypatch):
    monkeypatch.setattr("cubist_agents.play.cluster.CONNECT_TIME", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        status, text = cubist(f"evaluate greedy --cluster 127.0.0.1:{closed.getsockname()[1]}")
    assert status == 2
    assert "no Dask scheduler answers there" in text


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:99999", "inproc://x"])
def test_a_malformed_address_is_refused_without_connecting(address):
    with pytest.raises(CubistError, match="not a scheduler's address"), connect(address):
        pass
