"""What the page shows, as JSON. Users' text travels as text, and never inside a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from string import capwords
from typing import Any

from cubist_env import Game, Move, Record
from cubist_env.checks import printable
from cubist_env.formats.decks.cards import SIDE, Cell
from cubist_env.render import dice, palette
from cubist_env.render.svg import markup
from cubist_env.render.table import COLOUR_NAMES, Column, Columns, Die, Seat, Table
from cubist_env.rules.options import OPTIONS

from ..judges import Judge
from ..players.guided.dial import RATINGS
from ..study.analysis import analyse
from ..study.review import BLUNDER, review
from ..words import line_in_words, rulebook, table_of
from .choices import choices, choices_for
from .endings import ending, forfeits_in, is_stopped, shares
from .manager import MAX_UPLOAD, SessionManager
from .menu import DIAL, RIVAL, Menu, next_rating
from .saved import TableNote
from .session import PERSON, Session, check_line

Json = dict[str, Any]

LOG_TURNS = 12
COSTLIEST = 3  # turns of each seat
WITHIN = 0.02  # for a rollout of a few seconds

_TERMS = {
    "here": "The seat's chance of winning in the position on show, as the judge sees it.",
    "luck": "What all the rolls and draws of the game added to that chance, or took from it.",
    "given away": "The sum of what its mistakes cost. A chance can be won back and given away "
    "again, so this can pass 100%.",
    "mistake": "Moves that left a lower chance than the judge's better ones. Its cost is the "
    "difference. A card drawn in a turn brings a new decision, so a turn can hold several.",
    "blunder": f"A mistake that costs {BLUNDER:.0%} or more.",
}


def menu_view(menu: Menu) -> Json:
    """What never changes while the table runs."""
    owners = {"neutral": None, **{str(seat): seat for seat in range(4)}}
    return {
        "person": PERSON,
        "rival": RIVAL,
        "dial": {"prefix": DIAL, "min": RATINGS[0], "max": RATINGS[-1]},
        "judge": printable(menu.judge.name),
        "players": menu.players,
        "decks": list(menu.decks),
        "options": [
            {key: getattr(each, key) for key in ("name", "default", "values", "help", "effect")}
            for each in OPTIONS.values()
        ],
        "colours": [
            {"name": name, "body": paint.body}
            for name, paint in zip(COLOUR_NAMES, palette.SEATS, strict=True)
        ],
        "dice": {
            key: {value: markup(dice.flat(Die(value, owner), 40)) for value in range(1, 7)}
            for key, owner in owners.items()
        },
        "cubes": [
            {v: markup(dice.stack((Column((0, 0), (Die(v, seat),)),))) for v in range(1, 7)}
            for seat in range(4)
        ],
        "maxUpload": MAX_UPLOAD,
    }


def table_view(manager: SessionManager) -> Json:
    session = manager.session
    position = session.positions[session.shown]
    table = session.table(session.shown)
    front = _front_seat(session)
    playing = session.phase == "person"
    offered = choices(session.game, table, session.before_use()) if playing else []
    ended = session.shown == len(session.steps) and (
        session.is_decided or (session.phase == "review" and session.shown == session.stops_at)
    )
    record = session.record()
    result = ending(session.game, table, session.forfeits, record.cut_off) if ended else None
    return {
        "sitting": manager.sitting,
        "version": manager.version,
        "pace": manager.pace,
        "id": session.id,
        "game": manager.number(session),
        "games": [_listed(*each) for each in manager.games.items()],
        "back": manager.previous and manager.number(manager.previous),
        "saved": session.is_saved and not manager.save_failure,
        "alert": manager.save_failure or "\n".join(manager.unreadable[-3:]),
        "thinking": manager.agents.are_thinking,
        "key": session.key,
        "phase": session.phase,
        "round": table.round,
        "status": result["headline"] if result else table.status,
        "ending": result,
        "nextRating": next_rating(session),
        "task": table.prompt if playing else "",
        "options": table.options,
        "deck": position["deck"],
        "deckName": printable(session.deck.name),
        "rules": position["rules"],
        "rulebook": rulebook(session.game.rules, session.game.players),
        **_board(table, session, front),
        "choices": [asdict(choice) for choice in offered],
        "canUndo": session.can_undo,
        "shown": session.shown,
        "length": len(session.steps),
        "last": _last(session),
        "news": _news(session, front),
        "log": _log(session),
        # The page saves these itself, so it saves what it shows, whatever becomes of the server.
        "record": record.dumps(),
        "position": position,
    }


def line_view(session: Session, index: int, moves: Sequence[str]) -> list[Json]:
    """The board before each move of a line, with that move as its one choice."""
    game, line, steps = session.game_at(index), [Move.parse(move) for move in moves], []
    check_line(game, line)
    for move in line:
        table = table_of(game)
        choice = next(each for each in choices_for(move, game, table) if len(each.moves) == 1)
        shown = {"choices": [asdict(choice)], "position": game.to_dict()}
        steps.append(_board(table, session, game.current_player) | shown)
        game.play(move)
    return steps


def _board(table: Table, session: Session, front: int) -> Json:
    museum = table.museum
    return {
        "front": front,
        "seats": [_seat(seat, session, seat.number == front) for seat in table.seats],
        "sculptures": [
            card
            and {
                "name": capwords(card.name),
                "points": card.points,
                "bonus": card.bonus,
                **_art(card.columns, solid=True),
            }
            for card in table.sculptures
        ],
        "artists": [asdict(card) for card in table.artists],
        "museum": {
            "name": capwords(museum.name),
            "unbuilt": museum.unbuilt,
            **_art(museum.columns, [column.cell for column in museum.columns if column.unbuilt]),
        },
    }


def _listed(name: str, note: TableNote | None) -> Json:
    if note is None:
        return {"id": name, "players": "cannot be read", "state": printable(name)}
    state = ", ".join(filter(None, (note.state, note.source)))
    return {
        "id": name,
        "players": printable(note.players),
        "state": printable(state),
        "played": note.played,
    }


def _front_seat(session: Session) -> int:
    """The seat drawn large: the person who moved last or is moving, else the mover."""
    mover, players = session.positions[session.shown]["current"], len(session.seats)
    if session.phase == "review":
        return int(mover)
    backwards = ((mover - back) % players for back in range(players))
    return int(next((seat for seat in backwards if session.seats[seat] == PERSON), mover))


def _seat(seat: Seat, session: Session, front: bool) -> Json:
    plain = ("number", "name", "moving", "score", "supply", "museum_dice")
    held = ("tray", "salvage", "lifted", "storeroom", "bonus")
    return {
        **{field: getattr(seat, field) for field in plain + held},
        "player": session.seats[seat.number],
        "label": session.labels()[seat.number],
        "cards": [{"name": capwords(card.name), "points": card.points} for card in seat.sculptures],
        "rooms": [
            {"name": room, "empty": not columns, **_art(columns, _around(columns) if front else ())}
            for room, columns in seat.workrooms
        ],
    }


def _art(columns: Columns, spots: Iterable[Cell] = (), solid: bool = False) -> Json:
    spots = list(spots)
    spoken = (
        f"row {column.cell[1] + 1}, place {column.cell[0] + 1}: "
        + " ".join([str(die.value) for die in column.dice] + ["unbuilt"] * column.unbuilt)
        for column in columns
    )
    return {
        "stack": markup(dice.stack(columns, spots, solid)),
        "plan": markup(dice.plan(columns, spots, solid)),
        "spoken": "; ".join(spoken) or "empty",
    }


def _around(columns: Columns) -> set[Cell]:
    """The floor that is drawn: the columns and a margin, except where they already fill a room."""
    cells = {column.cell for column in columns}
    for axis, (dx, dy) in enumerate(((1, 0), (0, 1))):
        if all(column.cell[axis] < SIDE - 1 for column in columns):
            cells |= {(c.cell[0] + n * dx, c.cell[1] + n * dy) for c in columns for n in (-1, 1)}
    return cells or {(0, 0)}


def _last(session: Session) -> Json | None:
    """The move that led here, for the page to animate."""
    if not session.shown:
        return None
    move, outcomes = session.steps[session.shown - 1]
    placed = move.kind in ("build", "museum", "adjust") and move.cell
    return {
        "seat": session.positions[session.shown - 1]["current"],
        "move": str(move),
        "kind": move.kind,
        "words": session.phrase(session.shown - 1),
        "place": move.room or "museum",
        "cell": ",".join(str(max(axis, 0)) for axis in move.cell) if placed and move.cell else None,
        "rolled": any(not isinstance(outcome, str) for outcome in outcomes),
    }


def _news(session: Session, front: int) -> list[str]:
    """What a person could have missed, from their own last move on. Their losses come first."""
    losses: list[str] = []
    others: list[str] = []
    for index in reversed(range(session.shown if session.cursor is None else 0)):
        seat = session.positions[index]["current"]
        events, is_copy = session.events(index), session.steps[index][0].kind == "copy"
        if events.outbid or events.swept or events.lost or events.given or is_copy:
            told = f"{COLOUR_NAMES[seat]}: {session.phrase(index)}."
            if seat != front and (loss := _loss(session, index, front)):
                losses.insert(0, f"{loss} {told}")
            else:
                others.insert(0, told)
        if seat == front:
            break
    return losses + others


def _loss(session: Session, index: int, front: int) -> str:
    """What a rival's move took from the person in front."""
    if session.seats[front] != PERSON:
        return ""
    before, after = session.table(index), session.table(index + 1)
    held, left = (
        sum(bool(card.bid and card.bid.owner == front) for card in table.artists)
        for table in (before, after)
    )
    if left < held:
        return "Your bid was swept away." if session.events(index).swept else "You were outbid."
    is_robbed = len(after.seats[front].storeroom) < len(before.seats[front].storeroom)
    return "You lost a stored die." * (is_robbed and session.steps[index][0].kind == "copy")


def _log(session: Session) -> list[Json]:
    """The latest turns, newest first."""
    turns = groupby(reversed(range(session.shown)), lambda i: session.positions[i]["turn"])
    log = []
    for _, (_, indices) in zip(range(LOG_TURNS), turns, strict=False):
        moves = sorted(indices)
        phrases = [session.phrase(i) for i in moves]
        log.append({"seat": session.positions[moves[0]]["current"], "moves": phrases})
    return log


def hint_view(game: Game, judge: Judge) -> Json:
    best = analyse(game, top=1, judge=judge).lines[0]
    return {
        "judge": judge.name,
        "moves": [str(move) for move in best.moves],
        "words": line_in_words(game, best.moves),
        "chance": best.chance,
    }


def rollout_view(game: Game, played: Sequence[Move], judge: Judge) -> list[Json]:
    """The judge's two best lines, and the one that was played here if there is one."""
    found = analyse(game, top=2, line=played or None, within=WITHIN, judge=judge)
    return [
        line.to_dict()
        | {"words": line_in_words(game, line.moves), "close": line.is_close, "played": number > 1}
        for number, line in (*enumerate(found.lines), *enumerate(found.asked, 2))
    ]


def review_view(record: Record, players: Sequence[str], judge: Judge) -> Json:
    """`players` says who made each move."""
    start = Game.from_dict(record.start, 0, deck=record.deck)
    if objection := judge.objection(start.rules, start.players, start.turn):
        return {"judge": judge.name, "objection": f"There is no review: {objection}."}
    judged = review(record, judge=judge)
    ranked, seats = judged.costliest(len(judged.turns)), range(len(judged.names))
    worst = [
        (turn, mistake)
        for seat in seats
        for turn in [turn for turn in ranked if turn.seat == seat][:COSTLIEST]
        for mistake in turn.mistakes
    ]
    worst.sort(key=lambda pair: -pair[0].cost)
    wanted = {len(record.moves), *(mistake.index for _, mistake in worst)}
    games = {i: game for i, game in enumerate(record.games()) if i in wanted}
    chances, last = judged.chances.round(4).tolist(), games[len(record.moves)]
    forfeits = forfeits_in(record.notes, len(seats))
    if last.is_over or record.cut_off or is_stopped(forfeits, len(seats)):
        chances[-1] = shares(last, forfeits)
    return {
        "judge": judge.name,
        "chances": chances,
        "turns": [turn.index for turn in judged.turns],
        "accounts": [asdict(account) for account in judged.accounts],
        "forfeited": bool(forfeits),
        "terms": _TERMS,
        "costliest": [
            {
                "seat": turn.seat,
                "player": players[mistake.index],
                "round": turn.number // len(seats) + 1,
                "index": mistake.index,
                "cost": mistake.cost,
                "blunder": mistake.cost >= BLUNDER,
                "played": line_in_words(games[mistake.index], mistake.played),
                "better": line_in_words(games[mistake.index], mistake.better),
                "moves": [str(move) for move in mistake.better],
            }
            for turn, mistake in worst
        ],
    }
