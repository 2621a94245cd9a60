"""Feedback as a folder: a page for each player, with its worst positions' files."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cubist_env.formats.decks import SHIPPED
from cubist_env.formats.files import check_replaceable, write_atomic

from ...reports import interval_plot, page
from ...reports.positions import position_pictures
from ...results import json_text
from ..analysis import line_text
from .costs import Feedback, PlayerFeedback, cost_rows, player_summary
from .mistakes import DECISIONS

PAGE, RESULTS, PLAYERS, DECK = "feedback.html", "feedback.json", "players", "deck.toml"
_OURS = re.compile(r"[\w-]+-[0-9a-f]{8}/(feedback\.html|deck\.toml|position-\d+\.json)")


def _folder_of(player: PlayerFeedback) -> str:
    """Safe on any system. The hash tells apart names that read alike, and settings."""
    plain = re.sub(r"[^a-z0-9]+", "-", player.name.lower())[-40:].strip("-") or "player"
    digest = hashlib.sha256(json.dumps([player.name, player.setting]).encode()).hexdigest()
    return f"{PLAYERS}/{plain}-{digest[:8]}"


def check_folder(out: Path) -> None:
    """Before the reviews. The other files have names that are made from a hash, and so are ours."""
    check_replaceable(out / RESULTS, Feedback.FORMAT)
    check_replaceable(out / PAGE, "HTML")


def write_pages(feedback: Feedback, out: Path) -> None:
    """What an earlier run wrote for a player or a position that is now gone is removed."""
    written = {
        path
        for player in feedback.players
        for path in _write_player(player, feedback.judge, out / _folder_of(player))
    }
    write_atomic(out / RESULTS, json_text(feedback))
    index = page("feedback_index.html", feedback=feedback, folder=_folder_of, kinds=DECISIONS)
    write_atomic(out / PAGE, index)
    for path in set((out / PLAYERS).glob("*/*")) - written:
        if _OURS.fullmatch(f"{path.parent.name}/{path.name}"):
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()


def _write_player(player: PlayerFeedback, judge: str, folder: Path) -> Iterator[Path]:
    options = [] if judge == "master" and not player.warning else ["--judge", judge]
    if player.worst and (deck := player.worst[0].game.deck).label not in SHIPPED:
        deck.save(folder / DECK)
        options += ["--deck", DECK]
        yield folder / DECK
    positions = []
    for number, worst in enumerate(player.worst, 1):
        worst.game.save(path := folder / f"position-{number}.json")
        command = ["cubist", "analyse", path.name, "--line", line_text(worst.played), *options]
        positions.append((worst, path.name, position_pictures(worst.game), shlex.join(command)))
        yield path
    names, costs = [DECISIONS[k.kind] for k in player.kinds], [k.cost for k in player.kinds]
    text = page(
        "feedback.html",
        player=player,
        judge=judge,
        kinds=DECISIONS,
        summary=player_summary(player),
        costs=cost_rows(player),
        plot=interval_plot(names, costs, "cost a turn", percent=True) if player.deals > 1 else "",
        positions=positions,
    )
    write_atomic(folder / PAGE, text)
    yield folder / PAGE
