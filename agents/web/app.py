"""The routes. The game lives here, not in the page, so a reload loses nothing."""

import json
import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, JsonValue

from cubist_env import CubistError
from cubist_env.formats.files import decode_text
from cubist_env.rules.options import as_rules

from .advice import hint_view, review_view
from .guard import Guard
from .manager import SessionManager
from .refusals import refusal
from .view import Json, line_view, menu_view, table_view

MAX_LINE = 100  # moves, which is more than any turn has


class Act(BaseModel):
    version: int


class Play(Act):
    moves: list[str] = Field(min_length=1, max_length=2)


class Step(Act):
    paced: bool = False  # sent by a page's timer, which any window can pause


class Pace(BaseModel):
    pace: Literal["slow", "normal", "fast", "instant", "paused"]


class Switch(BaseModel):
    id: str = Field(max_length=255)


class Seek(Act):
    index: int | None


class Seats(Act):
    seats: list[str]


class PlayOn(Seats):
    moves: list[str] = Field(default=[], max_length=MAX_LINE)


class Deal(Seats):
    deck: str
    rules: dict[str, JsonValue] | None = None


def create_app(manager: SessionManager) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)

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
    def pace(act: Pace) -> Response:
        manager.pace = act.pace
        return table()

    @app.post("/api/deal")
    def deal(act: Deal) -> Response:
        deck, rules = manager.menu.deck(act.deck), as_rules(act.rules)
        return change(None, lambda: manager.deal(act.seats, deck, rules))

    @app.post("/api/play")
    def play(act: Play) -> Response:
        return change(act.version, lambda: manager.play(act.moves))

    @app.post("/api/step")
    def step(act: Step) -> Response:
        if act.paced and manager.pace == "paused":
            return table()
        return change(act.version, manager.let_agent_move)

    @app.post("/api/undo")
    def undo(act: Act) -> Response:
        return change(act.version, manager.undo)

    @app.post("/api/seek")
    def seek(act: Seek) -> Response:
        return change(act.version, lambda: manager.session.seek(act.index))

    @app.post("/api/play-on")
    def play_on(act: PlayOn) -> Response:
        return change(act.version, lambda: manager.play_on(act.seats, act.moves))

    @app.post("/api/go-back")
    def go_back(act: Act) -> Response:
        return change(act.version, manager.go_back)

    @app.post("/api/switch")
    def switch(act: Switch) -> Response:
        return change(None, lambda: manager.switch(act.id))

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
            reason = refusal(manager.session.game, value, target, pick)
            return {"reason": reason, "version": manager.version}

    @app.get("/api/hint")
    def hint() -> Json:
        with manager.lock:
            game, version = manager.session.game_shown(), manager.version
        return hint_view(game, manager.menu.judge) | {"version": version}

    @app.get("/api/review")
    def review() -> Json:
        with manager.lock:
            session = manager.session
            record, players, key = session.record(), session.movers(), session.key
        return review_view(record, players, manager.menu.judge) | {"key": key}

    @app.get("/api/line")
    def line(index: int, move: Annotated[list[str], Query(max_length=MAX_LINE)]) -> Json:
        with manager.lock:
            return {"key": manager.session.key, "steps": line_view(manager.session, index, move)}

    @app.get("/api/record")
    def save_record() -> Response:
        with manager.lock:
            return _download(manager.session.record().dumps(), "cubist-game.jsonl")

    @app.get("/api/position")
    def save_position() -> Response:
        with manager.lock:
            position = manager.session.positions[manager.session.shown]
        return _download(json.dumps(position, indent=1) + "\n", "cubist-position.json")

    # Windows can have .js registered as plain text, which a browser will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _refuse(message: str) -> Response:
    return Response(json.dumps({"error": message}), 400, media_type="application/json")


def _download(content: str, name: str) -> Response:
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)
