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
from pydantic import BaseModel, Field

from cubist_env import CubistError
from cubist_env.engine import as_rules
from cubist_env.formats.files import decode_text

from .advice import hint_view, review_view
from .choices import refusal
from .guard import Guard
from .house import House
from .view import Json, menu_view, table_view


class Act(BaseModel):
    version: int


class Play(Act):
    moves: list[str] = Field(min_length=1, max_length=2)


class Seek(Act):
    index: int | None


class Seats(Act):
    seats: list[str]


class Deal(Seats):
    deck: str
    neighbours: Literal["all", "any"] = "all"
    mirrors: bool = False


def create_app(house: House) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)

    def change(version: int | None, action: Callable[[], None]) -> Response:
        with house.lock:
            if version not in (None, house.version):
                stale = {"error": "the game has moved on in another window"}
                return JSONResponse(stale | {"table": table_view(house)}, 409)
            action()
            house.version += 1
            return JSONResponse(table_view(house))

    @app.exception_handler(CubistError)
    def refuse(_: Request, error: CubistError) -> Response:
        return _refuse(str(error))

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _refuse(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.get("/api/menu")
    def menu() -> Json:
        return menu_view(house.menu)

    @app.get("/api/table")
    def table() -> Response:
        with house.lock:
            return JSONResponse(table_view(house))

    @app.post("/api/deal")
    def deal(act: Deal) -> Response:
        deck = house.menu.deck(act.deck)
        rules = as_rules(None, act.neighbours, act.mirrors)
        return change(None, lambda: house.deal(act.seats, deck, rules))

    @app.post("/api/play")
    def play(act: Play) -> Response:
        return change(act.version, lambda: house.sitting.play(act.moves))

    @app.post("/api/step")
    def step(act: Act) -> Response:
        return change(act.version, lambda: house.sitting.let_agent_move())

    @app.post("/api/undo")
    def undo(act: Act) -> Response:
        return change(act.version, lambda: house.sitting.undo())

    @app.post("/api/seek")
    def seek(act: Seek) -> Response:
        return change(act.version, lambda: house.sitting.seek(act.index))

    @app.post("/api/play-on")
    def play_on(act: Seats) -> Response:
        return change(act.version, lambda: house.play_on(act.seats))

    @app.post("/api/go-back")
    def go_back(act: Act) -> Response:
        return change(act.version, house.go_back)

    @app.post("/api/open")
    async def upload(
        request: Request, name: Annotated[str, Query(max_length=255)] = "the file"
    ) -> Response:
        text = decode_text(await request.body(), name)
        return await run_in_threadpool(change, None, lambda: house.open(text, name))

    @app.get("/api/why")
    def why(target: Annotated[str, Query(max_length=20)], value: int | None = None) -> Json:
        with house.lock:
            return {"reason": refusal(house.sitting.game, value, target)}

    @app.get("/api/hint")
    def hint() -> Json:
        with house.lock:
            game = house.sitting.game_shown()
        return hint_view(game)

    @app.get("/api/review")
    def review() -> Json:
        with house.lock:
            record = house.sitting.record()
        return review_view(record)

    @app.get("/api/record")
    def save_record() -> Response:
        with house.lock:
            return _download(house.sitting.record().dumps(), "cubist-game.jsonl")

    @app.get("/api/position")
    def save_position() -> Response:
        with house.lock:
            position = house.sitting.positions[house.sitting.shown]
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
