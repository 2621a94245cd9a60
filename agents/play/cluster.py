"""`--cluster`: the workers of a Dask scheduler, as an Executor for `run_blocks`."""

import logging
import pickle
import re
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import cloudpickle

from cubist_env import CubistError
from cubist_env.checks import quote

from ..extras import require
from .workers import Answer

CONNECT_TIME = 3  # seconds
ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-f:]+\]):(?P<port>\d{1,5})", re.ASCII)


class Cluster(Executor):
    """The workers of a Dask scheduler."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._version = version("cubist-env")

    @property
    def workers(self) -> int:
        """How many tasks it can run at once, just now."""
        return sum(self._client.nthreads().values())

    def submit(self, work: Callable[..., Answer], /, *args: Any, **options: Any) -> Future[Answer]:
        # Pickled here, because Dask searches arguments for tasks of its own and rebuilds them.
        task, ours = cloudpickle.dumps(partial(work, *args, **options)), self._version

        def play() -> Answer:  # nested, so that it is sent whole and needs no Cubist to start
            if version("cubist-env") != ours:  # a worker may have joined since the first check
                raise PackageNotFoundError("cubist-env")
            return pickle.loads(task)()

        return self._executor.submit(play)


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """An Executor on the workers of the scheduler at `address`, or None for no address."""
    if address is None:
        yield None
        return
    address = address.strip().lower()
    parts = ADDRESS.fullmatch(address)
    if parts is None or not 0 < int(parts["port"]) < 65536:
        raise CubistError(f"{quote(address)} is not a scheduler's address, like tcp://HOST:8786")
    require("cluster")
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=CONNECT_TIME, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:
        raise CubistError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client:
        cluster = Cluster(client)
        _check_installs(client, address)
        if not cluster.workers:
            logging.getLogger(__name__).warning("%s has no workers yet: waiting for one", address)
        try:
            yield cluster
        except PackageNotFoundError:
            _check_installs(client, address)  # which names the worker, if it is still there
            raise CubistError(f"{address}: a worker lacked our version of cubist-env") from None
        except KilledWorker as error:
            raise CubistError(f"{address}: a block of games kept killing its worker") from error
        except (CancelledError, CommClosedError) as error:
            raise CubistError(f"{address}: the scheduler went away during the run") from error


def _check_installs(client: Any, address: str) -> None:
    """Another version could play other games from the same seeds."""
    ours = version("cubist-env")
    try:
        found = {"the scheduler": client.run_on_scheduler(version, "cubist-env")}
        found |= client.run(version, "cubist-env", on_error="return")
    except PackageNotFoundError:
        raise CubistError(f"{address}: the scheduler needs cubist-env {ours} installed") from None
    for where, theirs in found.items():
        if isinstance(theirs, Exception):
            raise CubistError(f"{address}: {where} needs cubist-env {ours} installed ({theirs})")
        if theirs != ours:
            raise CubistError(f"{address}: {where} has cubist-env {theirs}, and we have {ours}")
