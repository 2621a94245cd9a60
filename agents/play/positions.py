"""The positions that a run's games start from, in place of a deal."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Deck, Game, Rules
from cubist_env.checks import quote

MAX_POSITIONS = 1000

#: A folder of position files, or a list of such files, of `Game`s or of their `to_dict()`s.
Positions = str | os.PathLike[str] | Iterable[Any] | None


def read_positions(given: Positions, players: int, deck: Deck, rules: Rules) -> tuple[str, ...]:
    """Each as JSON, once it is known to be of this game."""
    if given is None:
        return ()
    if isinstance(given, str | os.PathLike):
        found: list[Any] = _files_in(Path(given)) if os.path.isdir(given) else [given]
    else:
        is_list = isinstance(given, Iterable) and not isinstance(given, dict)
        found = list(given) if is_list else [given]
    if not 1 <= len(found) <= MAX_POSITIONS:
        raise CubistError(f"give from 1 to {MAX_POSITIONS:,} positions, not {len(found):,}")
    wanted, texts = _setting(players, deck, rules), []
    for number, each in enumerate(found):
        where = each if isinstance(each, str | os.PathLike) else f"position {number}"
        game = _as_game(each, where, deck)
        for name, theirs in _setting(game.players, game.deck, game.rules).items():
            if theirs != wanted[name]:
                raise CubistError(
                    f"{where}: it has {name}={theirs}, and the run has {wanted[name]}"
                )
        if game.is_over:
            raise CubistError(f"{where}: the game is over, so none can start from it")
        texts.append(json.dumps(game.to_dict()))
    return tuple(texts)


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() == ".json" and not path.name.startswith((".", "_"))
    ]
    if not files:
        raise CubistError(f"{folder}: it has no positions, which are .json files")
    return sorted(files, key=lambda path: path.name)


def _setting(players: int, deck: Deck, rules: Rules) -> dict[str, Any]:
    return {"players": players, "deck": deck.label, **vars(rules)}


def _as_game(given: Any, where: Any, deck: Deck) -> Game:
    if isinstance(given, str | os.PathLike):
        return Game.load(given, 0, deck=deck)
    if isinstance(given, Game):
        return given
    try:
        if isinstance(given, dict):
            return Game.from_dict(given, 0, deck=deck)
    except CubistError as error:
        raise CubistError(f"{where}: {error}") from None
    raise CubistError(f"{where}: it must be a Game, its to_dict() or a file, not {quote(given)}")
