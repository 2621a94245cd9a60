"""Test vectors: what a network reads and gives in some positions, and how to work that out."""

from collections.abc import Iterator, Sequence
from typing import Any

from cubist_env import Game, Move, Rules, States
from cubist_env.encoding.move_features import MOVE
from cubist_env.packed import Packed, packed

from ..arena.checkup import rare_positions
from ..networks.master_features import MASTER_SEAT
from ..networks.network import Network
from ..networks.policy import score_moves
from ..networks.seat_features import SEAT
from ..networks.value import describe_seats, estimate_chances
from ..networks.weights import Weights
from ..play.conditions import Conditions
from ..play.runner import play_games
from ..registry import built_in

FORMAT = "cubist-vectors/1"

_ABOUT = {
    "policy": (
        "The model scores moves: give it a row of features for each sensible move, and play the "
        "highest, or of equals the first. Every legal move is sensible before the roll and while "
        "an artist is pending. Otherwise a build must leave its workroom fitting a card on "
        "display; an abandoned workroom must fit none, or have at most two dice while the tray "
        "is not empty; and an end must store as many dice as it can, unless an opponent has bid "
        "on a copy artist."
    ),
    "value": (
        "The model gives each seat's chance of winning, from a row of features for each seat in "
        "seat order. It is meant for the position that a turn's last move leaves, before the "
        "next roll or draw."
    ),
}
_ABOUT_ANY = (
    "It is the network alone: the search is not in the file. A finished game is never given to "
    "it. A row is the fields in order, unscaled. In a meaning, a condition that does not hold "
    "gives 0, and a number is limited only where that is said."
)


def situations(game: Game) -> list[str]:
    """What is unusual about a position, and so easily got wrong."""
    position, moves = game.to_dict(), States.of(game).move_features()[2]
    pending, results = position["pending"], MOVE.split(moves)["result"]
    by_sculpture = None in position["sculptures"]["display"]
    found = {
        "finished by a fifth sculpture": game.is_over and by_sculpture,
        "finished by the museum": game.is_over and not by_sculpture,
        "waiting roll": not position["rolled"],
        "salvage": position["salvage"],
        "winning move": (results > 0).any(),
        "losing move": (results < 0).any(),
        "neighbours=any": game.rules.neighbours == "any",
        "mirrors=true": game.rules.mirrors,
    }
    if pending:
        card = position["artists"]["display"][pending["slot"]]["card"]
        effect = next(artist.effect for artist in game.deck.artists if artist.id == card)
        found["lifted die" if "value" in pending else f"pending {effect}"] = True
    return [name for name, holds in found.items() if holds]


def _scored(network: Network, game: Game) -> dict[str, Any]:
    features = States.of(game).move_features()[2]
    return {
        "moves": list(map(str, game.legal_moves("sensible"))),
        "features": features.tolist(),
        "output": score_moves(network, features).tolist(),
    }


def _judged(network: Network, source: Packed) -> dict[str, Any]:
    features, chances = describe_seats(network, source), estimate_chances(network, source)
    return {"features": features.tolist(), "output": chances.tolist()}


def _endings(network: Network, game: Game) -> list[dict[str, Any]]:
    """What a search asks about, and no position can state: a roll or a draw is still due."""
    _, actions, after = States.of(game).children("sensible")
    # In the order of the actions, the moves that bring a draw follow the far commoner `end`.
    return [
        {"position": game.to_dict(), "move": str(Move.parse(actions[row]))}
        | _judged(network, packed(after[row]))
        for row in after.is_chance.nonzero()[0][-1:]
    ]


def describe_network(weights: Weights, games: Sequence[Game]) -> dict[str, Any]:
    """The vectors file of a policy or a value network, by Cubist's own kernels."""
    network, is_policy = weights.network(), weights.kind == "policy"
    seat = SEAT if network.layers[0, 1] == SEAT.size else MASTER_SEAT
    document: dict[str, Any] = {
        "format": FORMAT,
        "kind": weights.kind,
        "about": f"{_ABOUT[weights.kind]} {_ABOUT_ANY}",
        "fields": (MOVE if is_policy else seat).described(),
        "deck": games[0].deck.to_dict(),
        "vectors": [],
        "endings": [],
        "finished": [],
    }
    for game in games:
        entry = {"position": game.to_dict(), "covers": situations(game)}
        if game.is_over:
            shares = States.of(game).shares[0].tolist()
            document["finished"].append(entry | {"scores": game.scores, "shares": shares})
        elif is_policy:
            document["vectors"].append(entry | _scored(network, game))
        else:
            document["vectors"].append(entry | _judged(network, packed(game)))
            document["endings"] += _endings(network, game)
    return document


GAMES = 8  # at each table size, to look for the ways of finishing in
LAST_MOVES = 20


def sample_games() -> Iterator[Game]:
    """Common positions and one of each rare kind: the same every time, of the standard deck."""
    for players in (2, 3, 4):
        yield from _spread(players, Rules(), 8)
    for players in (2, 3, 4):
        seen: set[str] = set()
        for game in [*rare_positions(players, Conditions()).values(), *_closing(players)]:
            if new := set(situations(game)) - seen:
                seen |= new
                yield game
    for rules in (Rules(neighbours="any"), Rules(mirrors=True)):
        yield from _spread(3, rules, 4)


def _spread(players: int, rules: Rules, parts: int) -> list[Game]:
    """From all through a real game."""
    played = play_games([built_in("greedy")] * players, [players], rules=rules)
    games = list(played.record(0).games())[:-1]
    return games[:: len(games) // parts]


def _closing(players: int) -> Iterator[Game]:
    played = play_games([built_in("greedy")] * players, range(GAMES))
    for row in range(GAMES):
        yield from list(played.record(row).games())[-LAST_MOVES:]
