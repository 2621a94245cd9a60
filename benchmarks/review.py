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
from cubist_agents.arena.statistics import mean, share
from cubist_agents.matches import play_games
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


def plant(blunder: Blunder, seed: int) -> tuple[Record, int] | None:
    """A game between planners with one move replaced, and the turn in which that happened."""
    bot: Any = make(RIVAL)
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


def planted_blunders(games: int, seed: int) -> None:
    print("| blunder | games | the costliest turn | in the top three | a guess | median cost |")
    sizes = []
    for number, blunder in enumerate(
        (scrap_a_finished_sculpture, abandon_three_dice_or_more, throw_away_the_tray)
    ):
        ranks, costs, turns = [], [], []
        for each in game_seeds(seed, range(number * games, (number + 1) * games)):
            if planted := plant(blunder, each):
                whole = review(planted[0])
                judged = whole.turns
                sizes.append(np.abs([whole.accounts[0].luck, whole.accounts[0].drift]))
                cost = next(turn.cost for turn in judged if turn.number == planted[1])
                ranks.append(sum(turn.cost >= cost for turn in judged))  # ties count against it
                costs.append(cost)
                turns.append(len(judged))
        first, three = (share(np.array(ranks) <= top) for top in (1, 3))
        print(
            f"| {blunder.__name__.replace('_', ' ')} | {len(ranks)} | {first:.0%} | {three:.0%} "
            f"| {np.mean(1 / np.array(turns)):.0%} | {np.median(costs):.1%} |",
            flush=True,
        )
    luck, drift = np.median(sizes, axis=0)
    print(f"Median size over a game: luck {luck:.0%}, drift {drift:.0%}")


def cost_by_agent(names: list[str], reviewed: int, played: int, seed: int) -> None:
    print(f"| agent | cost a turn ({2 * reviewed} games) | wins ({2 * played} games) |")
    rival: Any = make(RIVAL)
    for name in names:
        agent: Any = make(name)
        seeds = game_seeds(seed + 1, range(max(played, reviewed)))
        matches = play_games([agent, rival], seeds), play_games([rival, agent], seeds)
        wins = share(matches[0].shares[:, 0] + matches[1].shares[:, 1], 2)
        costs = [
            [
                review(match.record(i)).accounts[seat].cost_a_turn
                for seat, match in enumerate(matches)
            ]
            for i in range(reviewed)
        ]
        print(
            f"| {name} | {mean(np.mean(costs, axis=1), unit=0.001):.2%} | {wins:.1%} |", flush=True
        )


def measure(
    planted: int = 60, reviewed: int = 20, played: int = 100, agents: str = AGENTS, seed: int = 2014
) -> None:
    """`planted` games for each blunder; `reviewed` and `played` seeds, in both seats, an agent."""
    if planted:
        planted_blunders(planted, seed)
    if reviewed:
        cost_by_agent(agents.split(","), reviewed, played, seed)
    print(f"{process_time():.0f} core-seconds")


if __name__ == "__main__":
    typer.run(measure)
