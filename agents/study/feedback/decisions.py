"""The kinds of decision, and which of them a mistake belongs to."""

from collections.abc import Iterable, Sequence

from cubist_env import Game, Move, Record

from ...judges import Judge
from ..review import Mistake, Turn

#: Each kind's name in results, and its words in a table or a sentence.
KINDS = {
    "building": "building",
    "storing": "storing",
    "abandoning": "abandoning",
    "bidding": "bidding",
    "effects": "artists' effects",
    "museum": "the museum",
    "ending": "ending the game",
}
_OF_MOVE = {
    **dict.fromkeys(("build", "complete"), "building"),
    **dict.fromkeys(("use", "gain", "remove", "lift", "adjust", "copy"), "effects"),
    "end": "storing",
    "abandon": "abandoning",
    "bid": "bidding",
    "museum": "museum",
}
# Nearly every turn builds and ends, so only these tell one plan from another.
_OCCASIONAL = {"abandoning", "bidding", "effects", "museum", "ending"}


def kinds_of_mistake(
    mistake: Mistake, turn: Turn, record: Record, games: Sequence[Game], judge: Judge
) -> list[str]:
    """`games` are those of `record.games()`."""
    made = range(mistake.index, turn.index + len(turn.moves))
    played = [(games[i], record.moves[i][0], games[i + 1]) for i in made]
    better = _to_end_of_turn(games[mistake.index], mistake.better, judge)
    return kinds_of_difference(played, better)


Step = tuple[Game, Move, Game]  # a move, between the games before and after it


def kinds_of_difference(played: Sequence[Step], better: Sequence[Step]) -> list[str]:
    """Both run from the move where they part to the end of the turn.

    Two lines often part at a `build` that only prepares for what really sets them apart, so that
    is looked for first. A turn that abandons in order to bid has two kinds, since one position
    cannot tell which of them the player overlooks.
    """
    ours, theirs = _kinds(played), _kinds(better)
    apart = _OCCASIONAL & (set(ours) ^ set(theirs))
    if theirs[0] == "storing" and _stores(better) and not _stores(played) and "ending" not in ours:
        apart.add("storing")
    if apart:
        return [kind for kind in KINDS if kind in apart]
    parting = ours if theirs[0] == "storing" else theirs
    return ["ending"] if parting[1:] == ["ending"] else parting[:1]


def _kinds(steps: Sequence[Step]) -> list[str]:
    """A `fix` has none: it only chooses the die for a later move."""
    found = [
        "effects" if move.kind == "build" and before.to_dict()["pending"] else _OF_MOVE[move.kind]
        for before, move, _ in steps
        if move.kind != "fix"
    ]
    return found + ["ending"] * steps[-1][2].is_over


def _stores(steps: Sequence[Step]) -> bool:
    return steps[-1][1].kind == "end" and steps[-1][1].value is not None


def steps_of(game: Game, line: Iterable[Move | str]) -> list[Step]:
    """A fixed seed decides any roll or draw."""
    steps = []
    for move in map(Move.parse, line):
        (after := game.copy(seed=0)).play(move)
        steps.append((game, move, after))
        game = after
    return steps


def _to_end_of_turn(game: Game, line: Sequence[Move], judge: Judge) -> list[Step]:
    steps = steps_of(game, line)
    while not (last := steps[-1][2]).is_over and last.turn == game.turn:
        steps += steps_of(last, judge.best_turns(last, 1)[0][0])
    return steps
