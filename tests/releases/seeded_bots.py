"""Users' bots that have only `act`, written as release 0.1 asked."""

import random


class Seeded:
    """Plays at random, from the seed that it is made with."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def act(self, game):
        moves = game.legal_moves("sensible")
        return moves[int(self.random.random() * len(moves))]


class Forfeiting(Seeded):
    """Answers with no move at all, from the fourth round on."""

    def act(self, game):
        return "resign" if game.turn >= 3 * game.players else super().act(game)


class PlayingOut:
    """Ends the turn on the game that it is given, so its move depends on that game's luck."""

    def act(self, game):
        moves = game.legal_moves("sensible")
        turn = game.turn
        while game.turn == turn and not game.is_over:
            legal = game.legal_moves()
            game.play(next((move for move in legal if move.kind == "end"), legal[0]))
        seen = game.observe(game.current_player).tolist()
        return moves[sum(place * value for place, value in enumerate(seen)) % len(moves)]
