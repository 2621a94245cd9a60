"""How strong the built-in agents are: the figures of docs/results.md.

    python -m benchmarks.strength PART ...

Its seeds and decks are ones that no tuning and no training draws.
"""

import argparse
import time
from functools import partial
from types import SimpleNamespace

import numpy as np

from cubist_agents import make, search_with
from cubist_agents.arena import evaluate
from cubist_agents.play.runner import Runner, game_seeds, play_games
from cubist_agents.registry import from_weights, shipped_weights
from cubist_agents.stats import share
from cubist_env import Deck, Rules
from cubist_env.envs.tables import Tables
from cubist_env.states import states_in

SEED = 2026
SIZES = [2, 3, 4]
QUICK = "champion,budget=2000"  # it does not look ahead
UNSEEN = [Deck.generate(number, shapes="all") for number in range(10)]
HELD_OUT = [Deck.generate(number, shapes="held-out") for number in range(20)]


def timed(agent):
    """A copy of a built-in agent that adds up its processor time in `seconds`."""
    agent = (make(agent) if isinstance(agent, str) else agent).seeded(0)
    plan, agent.seconds = agent.lines, 0.0

    def lines(*request):
        began = time.process_time()
        planned = plan(*request)
        agent.seconds += time.process_time() - began
        return planned

    agent.lines = lines
    return agent


def report(agent, opponent, players, games, decks=(None,), **rules):
    """One agent, rotated through the seats on each seed, with the opponent in all the others."""
    agent, opponent = timed(agent), timed(opponent)
    each, blocks, rounds = -(-games // (players * len(decks))), [], 0
    for number, deck in enumerate(decks):
        seeds = game_seeds(SEED, range(number * each, (number + 1) * each))
        tables = [
            [agent if s == seat else opponent for s in range(players)] for seat in range(players)
        ]
        played = [play_games(table, seeds, deck=deck, rules=Rules(**rules)) for table in tables]
        blocks += np.mean([each.shares[:, s] for s, each in enumerate(played)], axis=0).tolist()
        rounds += sum(each.turns.sum() for each in played) / players
    ours, theirs = 1000 * agent.seconds / rounds, 1000 * opponent.seconds / rounds / (players - 1)
    print(
        f"{agent.name} against {opponent.name}, {players} players, {len(decks)} decks: "
        f"{share(blocks):.1%} of {len(blocks) * players:,} games, "
        f"{ours:.2f} and {theirs:.2f} ms a turn",
        flush=True,
    )


def planner(games):
    for opponent in ("greedy", "first-planner", "stronger-planner", "museum-planner"):
        for players in SIZES:
            report("planner", opponent, players, games // 6)
    for players in SIZES:
        played = play_games(
            [make("greedy")] * players, game_seeds(SEED, range(games)), max_rounds=25
        )
        print(
            f"{players} of greedy finish in 25 rounds: {share(~played.truncated):.1%} of {games:,}"
        )


def ppo(games):
    for players in SIZES:
        report("ppo", "planner", players, games)


def champion(games):
    for players in SIZES:
        report("champion", "planner", players, games)


def master(games):
    for players in SIZES:
        report("master", "planner", players, games)


def master_against_champion(games):
    for players in SIZES:
        report("master", "champion", players, games)


def master_alone(games):
    for opponent in ("planner", "champion"):
        report("master,budget=0", opponent, 2, games)


def master_budgets(games):
    for budget in (10, 30):
        report(f"master,budget={budget}", "planner", 2, games)


def same_search(games):
    """The search for a user's networks, given master's, against master."""
    inner = make("master")
    networks = SimpleNamespace(priors=inner.priors, values=partial(inner.values, search=False))
    agents = [search_with(networks, budget=30), "master,budget=30"]
    result = evaluate(agents, games=games // 4, seed=SEED, workers=1)
    print(f"search_with: {result.agents[0].win_rate:.1%} of {result.games:,} games", flush=True)


def held_out(games):
    for players in SIZES:
        report("master", "planner", players, games, HELD_OUT)


def budgets(games):
    for budget in (300, 2000, 8000):
        report(f"champion,budget={budget}", "planner", 2, games)


def unseen(games):
    for name in (QUICK, "ppo"):
        for players in SIZES:
            report(name, "planner", players, games if name != "ppo" else games // 4, UNSEEN)


def options(games):
    for name in (QUICK, "ppo"):
        report(name, "planner", 2, games // 4, rules=Rules(neighbours="any", mirrors=True))


def style(games):
    for name in (QUICK, "ppo"):
        for players in SIZES:
            report(name, "museum-planner", players, games // 6)


def levels(games):
    for name in ("easy", "medium", "hard"):
        report(name, "planner", 2, games // 2)
    for pair in (("medium", "easy"), ("hard", "medium")):
        report(*pair, 2, games // 2)


def mask(games):
    """The champion's turn search over every legal move, against itself under the sensible mask."""
    report(
        from_weights(shipped_weights("champion"), "unmasked", 2000, sensible=False),
        QUICK,
        2,
        games // 2,
    )


def calibration(games, name="champion,budget=300", other_decks=UNSEEN):
    """Every seat's value at every search of self-play, against how those games ended."""
    agent = make(name)
    for players, decks in (*((size, [None]) for size in SIZES), (2, other_decks)):
        tables = Tables(games, players, decks, Rules(), 60)
        tables.reset(game_seeds(SEED, range(games)))
        rows, values = [], []

        def lines(source, running, seeds, rows=rows, values=values):
            values.append(agent.values(states_in(source, running)))
            rows.append(running)
            return agent.lines(source, running, seeds)

        Runner(tables, [SimpleNamespace(lines=lines)]).run(tables.rows)
        rows, values = np.concatenate(rows), np.concatenate(values)
        results, tenths = tables.shares(tables.rows)[rows], np.minimum(values * 10, 9).astype(int)
        gaps = [(results - values)[tenths == tenth].mean() for tenth in range(10)]
        listed = " ".join(f"{100 * gap:+.1f}" for gap in gaps)
        setting = f"{players} players, {len(decks)} decks, {games:,} games"
        print(f"{setting}, wins less value by tenth: {listed}", flush=True)


def master_calibration(games):
    calibration(games, "master,budget=30", HELD_OUT)


PARTS = {
    part.__name__: part
    for part in (
        *(planner, ppo, champion, budgets, unseen, options, style, levels, mask, calibration),
        *(master, master_against_champion, master_alone, master_budgets, master_calibration),
        *(same_search, held_out),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--players", type=int, nargs="+", default=SIZES)
    args = parser.parse_args()
    SIZES = args.players
    for name in ("ppo", "champion", "master"):  # compiling is not timed
        play_games([make(name), make("planner")], [0], max_rounds=2)
    for name in args.parts:
        PARTS[name](args.games)
