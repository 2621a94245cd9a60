"""The table's routes, on the loopback address. The game lives here, so a reload loses nothing."""

import json
import mimetypes
import os
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import uvicorn
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import JsonValue
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cubist_env import CubistError, Game
from cubist_env.formats.files import decode_text
from cubist_env.rules.options import as_rules

from ..judges import Judge
from ..registry import built_in
from .choices import why_nothing
from .manager import MAX_UPLOAD, SessionManager
from .menu import RIVAL
from .view import Json, hint_view, line_view, menu_view, review_view, rollout_view, table_view

HOST = "127.0.0.1"
PORT = 8642

_MAX_LINE = 100  # moves, which is more than any turn has
_FIELD = Body(embed=True)  # of the JSON object that is posted
_Version = Annotated[int, _FIELD]
_Seats = Annotated[list[str], _FIELD]
_Pace = Literal["slow", "normal", "fast", "instant", "paused"]
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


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


def warm_up(judge: Judge) -> None:
    """Load or compile the search now, so that the page never waits for it."""
    game = Game(2, seed=0)
    if not judge.objection(game.rules, game.players):
        hint_view(game, judge)
    for name in (RIVAL, "planner"):
        built_in(name, 0).act(game)


def create_app(manager: SessionManager) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(_Guard)

    def change(version: int | None, action: Callable[[], None]) -> Response:
        with manager.lock:
            if version not in (None, manager.version):
                stale = {"error": "the game has moved on in another window"}
                return JSONResponse(stale | {"table": table_view(manager)}, 409)
            action()
            manager.version += 1
            return JSONResponse(table_view(manager))

    @app.exception_handler(CubistError)
    def refuse(_: Request, error: CubistError) -> Response:
        return _refuse(str(error))

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _refuse(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.get("/api/menu")
    def menu() -> Json:
        return menu_view(manager.menu)

    @app.get("/api/table")
    def table() -> Response:
        with manager.lock:
            return JSONResponse(table_view(manager))

    @app.get("/api/version")
    async def version() -> Json:
        """Windows keep asking for this, so it does not wait for the lock."""
        return {"version": manager.version, "pace": manager.pace}

    @app.post("/api/pace")
    def pace(pace: Annotated[_Pace, _FIELD]) -> Response:
        manager.pace = pace
        return table()

    @app.post("/api/deal")
    def deal(
        seats: _Seats, deck: Annotated[str, _FIELD], rules: dict[str, JsonValue] | None = None
    ) -> Response:
        return change(None, lambda: manager.deal(seats, manager.menu.deck(deck), as_rules(rules)))

    @app.post("/api/play")
    def play(
        version: _Version, moves: Annotated[list[str], Body(min_length=1, max_length=2)]
    ) -> Response:
        return change(version, lambda: manager.play(moves))

    @app.post("/api/step")
    def step(version: _Version, paced: Annotated[bool, _FIELD] = False) -> Response:
        if paced and manager.pace == "paused":  # it is a page's timer, which any window can pause
            return table()
        return change(version, manager.let_agent_move)

    @app.post("/api/undo")
    def undo(version: _Version) -> Response:
        return change(version, manager.undo)

    @app.post("/api/seek")
    def seek(version: _Version, index: Annotated[int | None, _FIELD] = None) -> Response:
        return change(version, lambda: manager.session.seek(index))

    @app.post("/api/play-on")
    def play_on(
        version: _Version,
        seats: _Seats,
        moves: Annotated[tuple[str, ...], Body(max_length=_MAX_LINE)] = (),
    ) -> Response:
        return change(version, lambda: manager.play_on(seats, moves))

    @app.post("/api/go-back")
    def go_back(version: _Version) -> Response:
        return change(version, manager.go_back)

    @app.post("/api/switch")
    def switch(id: Annotated[str, Body(embed=True, max_length=255)]) -> Response:
        return change(None, lambda: manager.switch(id))

    @app.post("/api/open")
    async def upload(
        request: Request, name: Annotated[str, Query(max_length=255)] = "the file"
    ) -> Response:
        text = decode_text(await request.body(), name)
        return await run_in_threadpool(change, None, lambda: manager.open(text, name))

    @app.get("/api/why")
    def why(
        target: Annotated[str, Query(max_length=20)],
        value: int | None = None,
        pick: Annotated[str, Query(max_length=20)] = "",
    ) -> Json:
        with manager.lock:
            reason = why_nothing(manager.session.game, value, target, pick)
            return {"reason": reason, "version": manager.version}

    @app.get("/api/hint")
    def hint() -> Json:
        with manager.lock:
            game, version = manager.session.game_at(manager.session.shown), manager.version
        return hint_view(game, manager.menu.judge) | {"version": version}

    @app.get("/api/review")
    def review() -> Json:
        with manager.lock:
            session = manager.session
            record, players, key = session.record(), session.movers(), session.key
        return review_view(record, players, manager.menu.judge) | {"key": key}

    @app.get("/api/rollout")
    def rollout(index: int) -> Json:
        with manager.lock:
            session = manager.session
            game, played, key = session.game_at(index), session.line_at(index), session.key
        return {"key": key, "lines": rollout_view(game, played, manager.menu.judge)}

    @app.get("/api/line")
    def line(index: int, move: Annotated[list[str], Query(max_length=_MAX_LINE)]) -> Json:
        with manager.lock:
            return {"key": manager.session.key, "steps": line_view(manager.session, index, move)}

    # Windows can have .js registered as plain text, which a browser will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _refuse(message: str, status: int = 400) -> Response:
    return Response(json.dumps({"error": message}), status, media_type="application/json")


class _Guard:
    """Only the table's own page, on this machine, may talk to the table."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reply = _objection(scope) or self.app
        await reply(scope, receive, send_guarded)


def _objection(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    # The host's name is what stops a site whose own name resolves to 127.0.0.1. Any port will
    # do, so that the table works through a tunnel.
    host = headers.get("host", "").lower()
    name, colon, port = host.partition(":")
    if name not in ("127.0.0.1", "localhost") or (colon and not port.isdecimal()):
        return _refuse("the table answers only at 127.0.0.1 and localhost", 403)
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    embedded = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if foreign or (embedded and scope["path"] != "/"):  # a link to the page itself is harmless
        return _refuse("the table answers only its own page", 403)
    if "transfer-encoding" in headers:
        return _refuse("a request must state its length", 411)
    length = headers.get("content-length", "0")
    if not length.isdecimal() or len(length) > 12 or int(length) > MAX_UPLOAD:
        return _refuse(f"an upload may have at most {MAX_UPLOAD:,} bytes", 413)
    return None
