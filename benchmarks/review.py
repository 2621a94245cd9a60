"""Does a review find planted blunders, and does its cost a turn rank agents as their wins do?

python -m benchmarks.review
"""

from collections.abc import Callable
from random import Random
from time import process_time
from typing import Any

import numpy as np
import typer

from cubist_agents import make, review
from cubist_agents.arena.blocks import game_seeds
from cubist_agents.arena.runner import play_games
from cubist_agents.arena.statistics import mean, share
from cubist_env import Game, Move, Record

AGENTS = "random,greedy,easy,planner,ppo,medium,hard,champion"
RIVAL = "planner"

# A blunder is chosen from the position and the move that was played, never by the review's judge.
Blunder = Callable[[Game, Move], str | None]


def scrap_a_finished_sculpture(game: Game, move: Move) -> str | None:
    return f"abandon {move.room}" if move.kind == "complete" else None


def abandon_three_dice_or_more(game: Game, move: Move) -> str | None:
    if move.kind != "build":
        return None
    columns = game.to_dict()["players"][game.current_player]["workrooms"][move.room]
    return f"abandon {move.room}" if sum(map(len, columns.values())) >= 3 else None


def throw_away_the_tray(game: Game, move: Move) -> str | None:
    usable = move.kind == "build" and len(game.to_dict()["tray"]) >= 2
    return "end" if usable and not game.why_not("end") else None


BLUNDERS = scrap_a_finished_sculpture, abandon_three_dice_or_more, throw_away_the_tray


def plant(blunder: Blunder, player: str, seed: int) -> tuple[Record, int] | None:
    """A game between equals with one move replaced, and the turn in which that happened."""
    bot: Any = make(player)
    good = play_games([bot, bot], [seed]).record(0)
    places = [
        (game, bad)
        for game, (move, _) in zip(good.games(), good.moves, strict=False)
        if (bad := blunder(game, move))
    ]
    if not places:
        return None
    before, bad = Random(seed).choice(places)
    game = Game.from_dict(good.start, seed)
    for move, outcomes in before.record().moves:
        game.play(move, outcomes)
    game.play(bad)
    while not game.is_over and game.turn < 120:
        game.play(bot.act(game))
    return game.record(), before.turn


def planted_blunders(player: str, games: int, seed: int) -> None:
    sizes = []
    for number, blunder in enumerate(BLUNDERS):
        ranks, costs, turns = [], [], []
        for each in game_seeds(seed, range(number * games, (number + 1) * games)):
            if planted := plant(blunder, player, each):
                judged = review(planted[0])
                cost = next(turn.cost for turn in judged.turns if turn.number == planted[1])
                ranks.append(sum(turn.cost >= cost for turn in judged.turns))  # a tie is a miss
                costs.append(cost)
                turns.append(len(judged.turns))
                sizes.append(np.abs([judged.accounts[0].luck, judged.accounts[0].drift]))
        first, three = (share(np.array(ranks) <= top) for top in (1, 3))
        print(
            f"| `{player}` | {blunder.__name__.replace('_', ' ')} | {len(ranks)} | {first:.0%} "
            f"| {three:.0%} | {np.mean(1 / np.array(turns)):.0%} | {np.median(costs):.0%} |",
            flush=True,
        )
    luck, drift = np.median(sizes, axis=0)
    print(f"Median size over a game of {player}: luck {luck:.0%}, drift {drift:.0%}")


def costs_of(name: str, reviewed: int, played: int, seed: int) -> None:
    agents: list[Any] = [make(name), make(RIVAL)]
    seeds = game_seeds(seed, range(max(played, reviewed)))
    matches = play_games(agents, seeds), play_games(agents[::-1], seeds)
    wins = share(matches[0].shares[:, 0] + matches[1].shares[:, 1], 2)
    relative, plain = np.zeros((2, reviewed, 2))
    for block, seat in np.ndindex(reviewed, 2):
        judged = review(matches[seat].record(block))
        relative[block, seat] = judged.accounts[seat].relative_cost
        plain[block, seat] = np.mean([turn.cost for turn in judged.turns if turn.seat == seat])
    costs = (f"{mean(each.mean(axis=1), unit=0.001):.1%}" for each in (relative, plain))
    print(f"| `{name}` | {wins:.1%} | {' | '.join(costs)} |", flush=True)


def measure(
    planted: int = 40, reviewed: int = 25, played: int = 150, agents: str = AGENTS, seed: int = 2014
) -> None:
    """`planted` games for each blunder; `reviewed` and `played` seeds, in both seats, an agent."""
    if planted:
        print(
            "| players | blunder | games | costliest | in the top three | a guess | median cost |"
        )
        for player in (RIVAL, "hard"):
            planted_blunders(player, planted, seed)
    if reviewed:
        print(f"| agent | wins against `{RIVAL}` | relative cost | plain cost a turn |")
        for name in agents.split(","):
            costs_of(name, reviewed, played, seed + 1)
    print(f"{process_time():.0f} core-seconds")


if __name__ == "__main__":
    typer.run(measure)
