"""Does the feedback on a bot with one planted flaw put that flaw first, and show it?

python -m benchmarks.feedback
"""

import tempfile
from functools import partial
from random import Random

import typer

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.decisions import DECISIONS, line_text
from cubist_agents.players.builtin import DENIALS
from cubist_agents.study import review_records
from cubist_env import Game, Move

# One more part of the game to do without, in this process alone.
DENIALS["use"] = lambda move: move.kind == "use"


class NeverEnds:
    """Where its agent would end the game, it stores what it can and passes."""

    def __init__(self, name: str) -> None:
        self.agent = make(name)

    def act(self, game: Game) -> Move:
        after = game.copy(seed=0)
        after.play(move := self.agent.act(game))
        passes = [each for each in game.legal_moves() if each.kind == "end"]
        return passes[-1] if after.is_over and passes else move


class Abandons:
    """It abandons a workroom in place of one `build` in twenty."""

    def __init__(self, name: str) -> None:
        self.agent = make(name)

    def act(self, game: Game) -> Move | str:
        move = self.agent.act(game)
        slips = move.kind == "build" and Random(game.key()).random() < 0.05
        return (
            f"abandon {move.room}" if slips and not game.why_not(f"abandon {move.room}") else move
        )


def measure(
    games: int = 30, agent: str = "master,budget=30", seed: int = 2026, takeover_games: int = 400
) -> None:
    """Each flawed `agent` plays so many games against the sound one."""
    flaws = {
        "`deny=workroom`": ("building", make(f"{agent},deny=workroom")),
        "`deny=storeroom`": ("storing", make(f"{agent},deny=storeroom")),
        "abandons at random": ("abandoning", partial(Abandons, agent)),
        "`deny=artists`": ("bidding", make(f"{agent},deny=artists")),
        "never uses an artist": ("effects", make(f"{agent},deny=use")),
        "`deny=museum`": ("museum", make(f"{agent},deny=museum")),
        "never ends the game": ("ending", partial(NeverEnds, agent)),
    }
    print("| flaw | its kind | place | wins if taken over | the best other kind | the way |")
    for flaw, (kind, flawed) in flaws.items():
        with tempfile.TemporaryDirectory() as folder:
            evaluate({"flawed": flawed, "sound": agent}, games=games, seed=seed, records=folder)
            given = {"agents": {"flawed": flawed}, "takeover_games": takeover_games}
            kinds = review_records(folder, **given).players[0].kinds
        place, own = next(pair for pair in enumerate(kinds, 1) if pair[1].kind == kind)
        other, shown = next(each for each in kinds if each is not own), kinds[0].examples[0]
        print(
            f"| {flaw} | {DECISIONS[kind]} | {place} | {own.win_rate:.1%} "
            f"| {DECISIONS[other.kind]}, {other.win_rate.value:.1%} | {own.ways[0][0]} |\n"
            f"    first position: played {line_text(shown.played)}, not {line_text(shown.better)}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(measure)
