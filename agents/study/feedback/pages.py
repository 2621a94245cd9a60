"""Feedback in words, and as a folder: a page for each player, with its worst positions' files."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cubist_env.formats.decks import SHIPPED
from cubist_env.formats.files import check_replaceable, write_atomic
from cubist_env.render.table import count

from ...reports import interval_plot, page
from ...reports.positions import position_pictures
from .costs import FORMAT, Feedback, PlayerFeedback, WorstPosition
from .decisions import KINDS

PAGE, RESULTS, PLAYERS, DECK = "feedback.html", "feedback.json", "players", "deck.toml"
_OURS = re.compile(r"[\w-]+-[0-9a-f]{8}/(feedback\.html|deck\.toml|position-\d+\.json)")


def summary(player: PlayerFeedback) -> list[str]:
    """Sentences on what was reviewed and what it shows."""
    if not player.games:
        return ["It played no game, so there is nothing to judge."]
    lines = [
        f"{count(player.games, 'game')} on {count(player.deals, 'deal')}, "
        f"with {player.turns:,} of its turns: {player.setting}."
    ]
    if player.warning:
        lines.append(player.warning)
    if player.forfeits:
        lines.append(
            f"It forfeited {player.forfeits:,} of these games. That is not in the costs, "
            "which cover only its turns before each forfeit."
        )
    if player.unfinished:
        lines.append(f"{count(player.unfinished, 'game')} stopped early; the whole turns count.")
    if player.cost is None:
        return [*lines, "It finished no turn, so there is nothing to judge."]
    if player.forfeits == player.games:
        return [*lines, "It finished no game, so its error matters more than any of these costs."]
    if not player.cost.value:
        return [*lines, "The judge found no mistake."]
    first = KINDS[player.kinds[0].kind]
    return [
        *lines,
        f"A turn cost it {player.cost:.2%} of a win.",
        f"Its costliest kind of decision is clearly {first}."
        if player.settled
        else f"Its costliest kind of decision was {first}, but more games could change that.",
    ]


def cost_rows(player: PlayerFeedback) -> list[list[str]]:
    rows = [[KINDS[each.kind], f"{each.cost:.2%}", f"{each.mistakes:,}"] for each in player.kinds]
    return [["decision", "cost a turn (95% interval)", "mistakes"], *rows]


def player_folder(player: PlayerFeedback) -> str:
    """Safe on any system. The hash tells apart names that read alike, and settings."""
    plain = re.sub(r"[^a-z0-9]+", "-", player.name.lower())[-40:].strip("-") or "player"
    digest = hashlib.sha256(json.dumps([player.name, player.setting]).encode()).hexdigest()
    return f"{PLAYERS}/{plain}-{digest[:8]}"


def check_folder(out: Path) -> None:
    """Before the reviews. The other files have names that are made from a hash, and so are ours."""
    check_replaceable(out / RESULTS, FORMAT)
    check_replaceable(out / PAGE, "HTML")


def write_pages(feedback: Feedback, out: Path) -> None:
    """What an earlier run wrote for a player or a position that is now gone is removed."""
    written = {
        path
        for player in feedback.players
        for path in _write_player(player, feedback.judge, out / player_folder(player))
    }
    write_atomic(out / RESULTS, json.dumps(feedback.to_dict(), indent=2) + "\n")
    index = page("feedback_index.html", feedback=feedback, folder=player_folder, kinds=KINDS)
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
        positions.append(_shown(worst, path.name, options))
        yield path
    names, costs = [KINDS[k.kind] for k in player.kinds], [k.cost for k in player.kinds]
    text = page(
        "feedback.html",
        name=player.name,
        error=player.error,
        judge=judge,
        summary=summary(player),
        costs=cost_rows(player),
        plot=interval_plot(names, costs, "cost a turn", percent=True) if player.deals > 1 else "",
        positions=positions,
    )
    write_atomic(folder / PAGE, text)
    yield folder / PAGE


def _shown(worst: WorstPosition, file: str, options: list[str]) -> dict[str, object]:
    played, better = ("; ".join(map(str, line)) for line in (worst.played, worst.better))
    kinds = " and ".join(KINDS[kind] for kind in worst.kinds)
    return {
        "heading": f"{kinds.capitalize()}: cost {worst.cost:.1%}",
        "place": f"Seat {worst.game.current_player}, turn {worst.game.turn} of {worst.record.name}",
        "played": played,
        "better": better,
        "pictures": position_pictures(worst.game),
        "text": str(worst.game),
        "file": file,
        "command": shlex.join(["cubist", "analyse", file, "--line", played, *options]),
    }
