"""A Cubist bot to start from. Try it:

cubist check-bot examples/bots/starter.py:Starter
cubist evaluate examples/bots/starter.py:Starter random
"""

import random

from cubist_env import Game, Move

# The kinds of move that it likes, best first. Any other comes last.
LIKED = ["complete", "museum", "use", "build", "bid", "end"]


class Starter:
    """Made anew for each game. `seed` is for the bot's own choices, and is not the game's."""

    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)

    def act(self, game: Game) -> Move:
        """`game` is a copy with luck of its own, so it is safe to play on."""
        moves = game.legal_moves(mask="sensible")
        for kind in LIKED:
            if liked := [move for move in moves if move.kind == kind]:
                return self.random.choice(liked)
        return self.random.choice(moves)
