"""Does a review find planted blunders, and does its cost a turn rank agents as their wins do?

python -m benchmarks.review --judge grandmaster
"""

from collections.abc import Callable
from itertools import combinations
from random import Random
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import typer

from cubist_agents import make, review
from cubist_agents.judges import Judge, as_judge
from cubist_agents.play.runner import game_seeds, play_games
from cubist_agents.registry import NAMES
from cubist_agents.stats import Floats, difference, mean, share
from cubist_env import Game, Move, Record

AGENTS = [name for name in NAMES if name != "grandmaster"]  # the same games for every judge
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


def planted_blunders(player: str, games: int, seed: int, judge: Judge) -> None:
    sizes = []
    for number, blunder in enumerate(BLUNDERS):
        ranks, costs, turns = [], [], []
        for each in game_seeds(seed, range(number * games, (number + 1) * games)):
            if planted := plant(blunder, player, each):
                judged = review(planted[0], judge=judge)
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


class Costs(NamedTuple):
    name: str
    wins: Floats  # by seed
    relative: Floats  # by reviewed seed
    drift: Floats  # its size in each reviewed game


def costs_of(name: str, reviewed: int, played: int, seed: int, judge: Judge) -> Costs:
    agents: list[Any] = [make(name), make(RIVAL)]
    seeds = game_seeds(seed, range(max(played, reviewed)))
    matches = play_games(agents, seeds), play_games(agents[::-1], seeds)
    wins = (matches[0].shares[:, 0] + matches[1].shares[:, 1]) / 2
    relative, plain, drift = np.zeros((3, reviewed, 2))
    for block, seat in np.ndindex(reviewed, 2):
        judged = review(matches[seat].record(block), judge=judge)
        drift[block, seat] = abs(judged.accounts[seat].drift)
        relative[block, seat] = judged.accounts[seat].relative_cost
        plain[block, seat] = np.mean([turn.cost for turn in judged.turns if turn.seat == seat])
    costs = (f"{mean(each.mean(axis=1), unit=0.001):.1%}" for each in (relative, plain))
    row = f"| `{name}` | {share(wins):.1%} | {' | '.join(costs)} | {np.median(drift):.0%} |"
    print(row, flush=True)
    return Costs(name, wins, relative.mean(axis=1), drift.ravel())


def print_order(agents: list[Costs]) -> None:
    """Wins clearly differ if the 95% interval of their paired difference leaves out 0."""
    pairs = list(combinations(sorted(agents, key=lambda agent: -agent.wins.mean()), 2))
    clear = [(a, b) for a, b in pairs if difference(a.wins, b.wins).low > 0]
    wrong = [(a, b) for a, b in clear if a.relative.mean() >= b.relative.mean()]
    print(
        f"Of {len(pairs)} pairs, {len(clear)} clearly differ in wins, "
        f"and relative cost orders {len(clear) - len(wrong)} of those."
    )
    for a, b in wrong:
        print(
            f"Wrong: {a.name} wins {difference(a.wins, b.wins):+.1%} more than {b.name}, "
            f"and is charged {mean(a.relative - b.relative, unit=0.001):+.1%} more."
        )
    drift = np.concatenate([agent.drift for agent in agents])
    print(f"Median size of drift over all {len(drift):,} games: {np.median(drift):.1%}")


def measure(
    planted: int = 40,
    reviewed: int = 25,
    played: int = 150,
    agents: str = ",".join(AGENTS),
    seed: int = 2014,
    judge: str = "grandmaster",
) -> None:
    """`planted` games for each blunder; `reviewed` and `played` seeds, in both seats, an agent."""
    print(f"Judged by {(chosen := as_judge(judge)).name}")
    if planted:
        print(
            "| players | blunder | games | costliest | in the top three | a guess | median cost |"
        )
        for player in (RIVAL, "hard"):
            planted_blunders(player, planted, seed, chosen)
    if reviewed:
        print(
            f"| agent | wins against `{RIVAL}` | relative cost | plain cost a turn | median drift |"
        )
        names = agents.split(",")
        print_order([costs_of(name, reviewed, played, seed + 1, chosen) for name in names])
    print(f"{process_time():.0f} core-seconds")


if __name__ == "__main__":
    typer.run(measure)
