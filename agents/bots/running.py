"""The bots that this process keeps running between blocks of games, so that each loads once."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from .bot import Bot
from .clock import Clock
from .protocol import Connection

Other = TypeVar("Other")

MOST_KEPT = 32
IDLE_SECONDS = 30.0  # a cluster's worker is never told that a run is over

_lock = threading.Lock()
_idle: list[Connection] = []  # the longest idle first
_timers: list[threading.Timer] = []
if hasattr(os, "register_at_fork"):  # the timer's thread may hold the lock, and is not forked
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
    os.register_at_fork(after_in_child=_idle.clear)


@contextmanager
def connected(players: Sequence[Bot | Other], clock: Clock) -> Iterator[list[Connection | Other]]:
    """The players, with each bot replaced by a connection that no other seat or thread has."""
    _restart_timer(None)
    taken = [_take(each, clock) if isinstance(each, Bot) else each for each in players]
    connections = [each for each in taken if isinstance(each, Connection)]
    try:
        yield taken
    except BaseException:
        for connection in connections:
            connection.close()
        raise
    finally:
        with _lock:
            _idle.extend(each for each in connections if each.is_running)
        _stop(lambda each: each in _idle[:-MOST_KEPT])
        _restart_timer(IDLE_SECONDS if _idle else None)


def stop_bots(players: Iterable[object]) -> None:
    """End the processes that are kept here for any of these."""
    tokens = {each.token for each in players if isinstance(each, Bot)}
    _stop(lambda each: each.bot.token in tokens)


def stop_all_bots() -> None:
    """End every process that is kept here."""
    _stop(lambda _: True)


def _take(bot: Bot, clock: Clock) -> Connection:
    with _lock:
        kept = next((each for each in _idle if each.bot.token == bot.token), None)
        if kept is None:
            return Connection(bot, clock)
        _idle.remove(kept)
    kept.bot, kept.clock = bot, clock
    return kept


def _stop(wanted: Callable[[Connection], bool]) -> None:
    with _lock:
        leaving = list(filter(wanted, _idle))
        _idle[:] = [each for each in _idle if each not in leaving]
    closing = [threading.Thread(target=each.close) for each in leaving]  # each may take a second
    for thread in closing:
        thread.start()
    for thread in closing:
        thread.join()


def _restart_timer(seconds: float | None) -> None:
    with _lock:
        while _timers:
            _timers.pop().cancel()
        if seconds is not None:
            _timers.append(timer := threading.Timer(seconds, stop_all_bots))
            timer.daemon = True
            timer.start()
