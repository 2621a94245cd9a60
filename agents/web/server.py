"""Serving the table on the loopback address."""

import os
import socket

import uvicorn

from cubist_env import CubistError

from .app import create_app
from .manager import SessionManager

HOST = "127.0.0.1"
PORT = 8642


def listen(port: int | None) -> socket.socket:
    """A socket on this port. With none given: the usual port, or any if that one is taken."""
    try:
        return socket.create_server((HOST, PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = os.strerror(error.errno) if error.errno else error
        raise CubistError(f"cannot listen on port {port}: {cause}; try another --port") from None


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def create_server(manager: SessionManager) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(manager),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)
