"""A child process that is spoken to in lines, and is trusted with nothing.

A thread serves each of its streams, so no silence, flood or full pipe can hold up the caller.
"""

import os
import queue
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

import psutil

from cubist_env import CubistError

from .bot import command_line

MAX_OUTPUT = 1 << 20  # bytes on stdout and stderr together, from one request or answer to the next
FITS_A_PIPE = 2048
STDERR_KEPT = 2000
LOG_KEPT = 100_000
GRACE = 1.0  # seconds for a process to exit by itself


class Fault(Exception):
    """A bot did something that forfeits the game."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail


class Log:
    """What a bot writes to stderr, in all its processes. Past a limit it is only counted."""

    def __init__(self) -> None:
        self._lock, self._kept, self._size = threading.Lock(), b"", 0

    def add(self, chunk: bytes) -> None:
        with self._lock:
            self._kept += chunk[: LOG_KEPT - len(self._kept)]
            self._size += len(chunk)

    def take(self) -> str:
        """What has come since the last call."""
        with self._lock:
            kept, lost = self._kept, self._size - len(self._kept)
            self._kept, self._size = b"", 0
        return kept.decode(errors="replace") + (f"\n[{lost:,} more bytes]\n" if lost else "")


class Child:
    def __init__(
        self, command: Sequence[str], log: Log | None = None, folder: str | None = None
    ) -> None:
        pipe, self._log = subprocess.PIPE, log or Log()
        try:
            self._process = subprocess.Popen(
                command_line(command, folder),
                cwd=folder,
                # torch's threads spin as they wait, which on a busy machine eats a bot's clock.
                env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                # Ctrl-C is ours to handle. These keep it from the child, on POSIX and on Windows.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise CubistError(f"cannot run {command[0]}: {error.strerror}") from None
        self._guard = _guard(self._process.pid)
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._written = 0
        self._flooded = False
        self._partial = self._stderr = b""
        _in_background(self._write, self._process.stdin)
        _in_background(self._read, self._process.stdout, self._on_stdout)
        self._listener = _in_background(self._read, self._process.stderr, self._on_stderr)

    def await_stderr(self) -> None:
        self._listener.join(0.02)  # its last words may still be in the pipe

    def take_stderr(self) -> str:
        """The end of what it has written there since the last call."""
        self.await_stderr()
        tail, self._stderr = self._stderr, b""
        return tail.decode(errors="replace")

    def send(self, request: bytes, is_reading: bool = False) -> None:
        """A short request cannot block, and needs no thread, if the child surely `is_reading`."""
        self._written = 0
        if not is_reading or len(request) > FITS_A_PIPE:
            return self._requests.put(request)
        with suppress(OSError, ValueError):  # it has gone, as `receive` will find
            self._process.stdin.write(request)  # type: ignore[union-attr]

    def receive(self, seconds: float) -> bytes:
        """Its next line that is not blank."""
        self._written = 0
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            if self._process.poll() is not None:
                raise self._departure() from None
            unfinished = "; its last line has no newline" if self._partial.strip() else ""
            raise Fault("timeout", f"no answer within {seconds:g} s{unfinished}") from None
        if self._flooded:
            raise Fault("flood", f"it wrote more than {MAX_OUTPUT:,} bytes for one request")
        if reply is None:
            raise self._departure()
        return reply

    def _departure(self) -> Fault:
        try:
            status = self._process.wait(GRACE)
        except subprocess.TimeoutExpired:
            return Fault("exit", "it closed its standard output")
        if status < 0:
            return Fault("crash", f"it was ended by signal {-status}")
        return Fault("crash" if status else "exit", f"it exited with status {status}")

    def stop(self, patience: float = 0) -> bool:
        """End it and all that it started. True if it left by itself when its input closed."""
        family: list[psutil.Process] = []
        with suppress(psutil.Error):
            family = psutil.Process(self._process.pid).children(recursive=True)
        self._requests.put(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        left = self._process.poll() is not None
        if self._guard is not None:
            self._guard.communicate(b"\n")
        self._process.kill()
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        self._process.wait()
        self._listener.join(GRACE)
        return left

    def disown(self) -> None:
        """In a fork of its parent, close the copies of its pipes, or its input would never end."""
        for process in filter(None, (self._process, self._guard)):
            for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
                stream.close()
            process.poll()  # finds no such child, and so Popen no longer expects to wait for it

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while data := self._requests.get():
                left = memoryview(data)
                while left:
                    left = left[stream.write(left) :]

    def _read(self, stream: IO[bytes], take: Callable[[bytes], None]) -> None:
        with stream:
            while chunk := stream.read(1 << 16):
                take(chunk)
                self._written += len(chunk)
                if self._written > MAX_OUTPUT:
                    self._flooded = True
                    self._replies.put(None)
                    return
        take(b"")

    def _on_stdout(self, chunk: bytes) -> None:
        *lines, self._partial = (self._partial + (chunk or b"\n")).split(b"\n")
        for line in filter(bytes.strip, lines):
            self._replies.put(line)
        if not chunk:
            self._replies.put(None)

    def _on_stderr(self, chunk: bytes) -> None:
        self._stderr = (self._stderr + chunk)[-STDERR_KEPT:]
        self._log.add(chunk)


def _in_background(job: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=job, args=args, daemon=True)
    thread.start()
    return thread


def _guard(group: int) -> subprocess.Popen[bytes] | None:
    """Kills a process group when its input closes, as it does even if we are killed outright."""
    if os.name != "posix":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
