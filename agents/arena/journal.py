"""A tournament's folder: its settings, and a file for each block as soon as it is played."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Game
from cubist_env.engine import OPTIONS
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.messages import quote

from ..outside.bots import Bot
from .entrants import Entrant
from .forfeits import Forfeit
from .matches import Block, Results

FORMAT = "cubist-journal/1"
# The actions, the luck and the built-in agents never change under one name of the game.
GAME = "cubist_v0"
MAX_BYTES = 1 << 26
ARRAYS = {"shares": (0, 1), "scores": (0, 1000), "cut_off": (0, 1)}  # with their ranges


def fingerprint(entrant: Entrant) -> str:
    """A hash of the files that an agent's name mentions, to notice a bot that was edited."""
    named = [entrant.name, entrant.name.rpartition(":")[0], entrant.name.partition(",")[0]]
    named.append(named[1].replace(".", "/") + ".py")
    if isinstance(entrant.player, Bot):
        named += entrant.player.words
    digest = hashlib.sha256()
    for path in filter(os.path.isfile, dict.fromkeys(named)):
        with open(path, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


class Journal:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder = folder
        self.settings = {"format": FORMAT, "game": GAME, **settings}
        self.path = folder / "settings.json"
        self.is_resumed = self.path.exists()
        if self.is_resumed:
            self._check_settings({"game": "cubist_v0"} | _read(self.path))  # 0.1 did not name it
        elif (folder / "blocks").exists():
            raise CubistError(f"{self.path}: missing, so the blocks beside it cannot be trusted")

    def _check_settings(self, saved: dict[str, Any]) -> None:
        for name in dict.fromkeys([*self.settings, *(name for name in OPTIONS if name in saved)]):
            if saved.get(name) != (value := self.settings.get(name)):
                change = f"{name} was {quote(saved.get(name))} and is now {quote(value)}"
                if name == "files":
                    change = "an agent's files have changed"
                raise CubistError(
                    f"{self.folder}: it holds another tournament ({change}); "
                    "choose another folder, or delete this one"
                )

    def _place(self, block: Block) -> Path:
        seeds = f"{block.numbers.start}-{block.numbers.stop - 1}"
        return self.folder / "blocks" / f"{block.table.label}seeds-{seeds}.json"

    def begin(self) -> None:
        write_atomic(self.path, json.dumps(self.settings, indent=2) + "\n")

    def save(self, block: Block, results: Results) -> None:
        saved = {name: getattr(results, name).tolist() for name in ARRAYS}
        saved["forfeits"] = [asdict(forfeit) for forfeit in results.forfeits]
        write_atomic(self._place(block), json.dumps({"format": FORMAT, **saved}) + "\n")

    def load(self, block: Block) -> Results | None:
        """The block's results, unless it still has to be played, if only for its records."""
        path, table = self._place(block), block.table
        if not path.exists():
            return None
        if table.records and not all(table.record_path(game).exists() for game in block.games):
            return None
        saved, results = _read(path), Results.blank(len(block.numbers), table.players)
        try:
            for name, (least, most) in ARRAYS.items():
                found, target = np.array(saved[name], float), getattr(results, name)
                if found.shape != target.shape or not ((least <= found) & (found <= most)).all():
                    raise ValueError(f"{name} has the wrong shape or range")
                target[...] = found
            for fields in saved["forfeits"]:
                forfeit = Forfeit(**fields)
                texts = (forfeit.agent, forfeit.cause, forfeit.detail, forfeit.stderr)
                if forfeit.game not in block.games or not all(isinstance(t, str) for t in texts):
                    raise ValueError("a forfeit is malformed")
                Game.from_dict(forfeit.position, deck=table.conditions.deck)
                results.forfeits.append(forfeit)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise CubistError(f"{path}: damaged ({error}); delete it to play it again") from None
        return results


def _read(path: Path) -> dict[str, Any]:
    saved = parse_json(read_text(path, MAX_BYTES), str(path))
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise CubistError(f"{path}: not a file of the format {FORMAT}")
    return saved
