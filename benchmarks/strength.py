"""How strong the built-in agents are: the figures of docs/results.md.

    python -m benchmarks.strength PART ...

Its seeds and decks are ones that no tuning and no training draws.
"""

import argparse
import time
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np

from cubist_agents import make, search_with
from cubist_agents.arena import evaluate
from cubist_agents.judges import as_judge
from cubist_agents.play.luck import luck_along
from cubist_agents.play.runner import Runner, game_seeds, play_games
from cubist_agents.registry import from_weights, shipped_weights
from cubist_agents.stats import share
from cubist_env import Deck, Rules
from cubist_env.envs.tables import Tables
from cubist_env.rules.options import PUBLISHED, name_options
from cubist_env.states import states_in

from .review import AGENTS, costs_of

SEED = 2026
DRIFT_SEED = 2015  # that of benchmarks.review's games
SIZES, DEPTHS, JUDGES, OPTIONS = [2, 3, 4], [2], ["grandmaster", "master"], []
EACH_OPTION = {
    "neighbours": Rules(neighbours="any"),
    "mirrors": Rules(mirrors=True),
    "first_roll": Rules(first_roll=(1, 3, 2, 3)),
    "complete": Rules(complete="at-once"),
    "sculptures_to_end": Rules(sculptures_to_end=3),
    "museum_points": Rules(museum_points=4),
}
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


def setting(players, decks, rules):
    return ", ".join([f"{players} players", f"{len(decks)} decks", *name_options(rules)])


def report(agent, opponent, players, games, decks=(None,), rules=PUBLISHED):
    """One agent, rotated through the seats on each seed, with the opponent in all the others."""
    agent, opponent = timed(agent), timed(opponent)
    each, blocks, rounds = -(-games // (players * len(decks))), [], 0
    for number, deck in enumerate(decks):
        seeds = game_seeds(SEED, range(number * each, (number + 1) * each))
        tables = [
            [agent if s == seat else opponent for s in range(players)] for seat in range(players)
        ]
        played = [play_games(table, seeds, deck=deck, rules=rules) for table in tables]
        blocks += np.mean([each.shares[:, s] for s, each in enumerate(played)], axis=0).tolist()
        rounds += sum(each.turns.sum() for each in played) / players
    ours, theirs = 1000 * agent.seconds / rounds, 1000 * opponent.seconds / rounds / (players - 1)
    print(
        f"{agent.name} against {opponent.name}, {setting(players, decks, rules)}: "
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


def calibration(games, name="champion,budget=300", other_decks=UNSEEN, rules=PUBLISHED):
    """Every seat's value at every search of self-play, against how those games ended."""
    agent = make(name)
    for players, decks in [(size, [None]) for size in SIZES] + [(2, other_decks)] * bool(
        other_decks
    ):
        tables = Tables(games, players, decks, rules, 60)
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
        print(
            f"{setting(players, decks, rules)}, {games:,} games, wins less value by tenth: "
            f"{listed}; at most {100 * np.nanmax(np.abs(gaps)):.1f}",
            flush=True,
        )


def master_calibration(games):
    calibration(games, "master,budget=30", HELD_OUT)


def grandmaster(games):
    for players in SIZES:
        report("grandmaster", "master", players, games)


def grandmaster_against_planner(games):
    for players in SIZES:
        report("grandmaster", "planner", players, games)


def grandmaster_depth(games):
    play_games([make("grandmaster,depth=2")] * 2, [0], max_rounds=2)  # compiling is not timed
    for depth in DEPTHS:
        report(f"grandmaster,depth={depth}", "grandmaster", 2, games * 3 // 8)


def grandmaster_held_out(games):
    for players in SIZES:
        report("grandmaster", "master", players, games, HELD_OUT)


def chosen_rules():
    return [rules for name, rules in EACH_OPTION.items() if name in (OPTIONS or EACH_OPTION)]


def grandmaster_rules(games):
    for players, rules in product(SIZES, chosen_rules()):
        report("grandmaster", "master", players, games, rules=rules)


def grandmaster_calibration(games):
    if not OPTIONS:
        calibration(games, "grandmaster,budget=30", HELD_OUT)
    for rules in chosen_rules():
        calibration(games, "grandmaster,budget=30", [], rules)


def drift(games):
    """Each judge reviews the same games, those of `benchmarks.review`: 600 in all by default."""
    for judge in JUDGES:
        each = max(games // 160, 1)
        found = [costs_of(name, each, each, DRIFT_SEED, as_judge(judge)) for name in AGENTS]
        sizes = np.concatenate([costs.drift for costs in found])
        resampled = np.median(np.random.default_rng(0).choice(sizes, (2000, len(sizes))), axis=1)
        low, high = np.quantile(resampled, [0.025, 0.975])
        print(
            f"{judge}'s median drift in {len(sizes):,} games: "
            f"{np.median(sizes):.1%} ({low:.1%} to {high:.1%})",
            flush=True,
        )


def rollouts(games, positions=20):
    """How many times fewer games a rollout to the end needs, less the network's own luck.

    The positions are of rounds 4 to 6. Each judge plays both seats, with a budget of 8. The saving
    is the variance of the result over that of the result less its luck, each summed over positions.
    """
    played = play_games([make("master,budget=8")] * 2, game_seeds(SEED, range(positions)))
    starts = [
        next(
            game for game in played.record(row).games() if game.turn == 6 + row % 6 or game.is_over
        )
        for row in range(positions)
    ]
    starts, trials = [game for game in starts if not game.is_over], max(games // 20, 4)
    for judge in JUDGES:
        agent, variances = make(f"{judge},budget=8"), []
        for number, start in enumerate(starts):
            seeds = game_seeds(SEED + 1, range(number * trials, (number + 1) * trials))
            ended, results = play_games([agent] * 2, seeds, start=start), []
            for row, result in enumerate(ended.shares[:, 0]):
                luck = luck_along(ended.record(row), partial(agent.values, search=False))
                rolls = sum(each.change[0] for each in luck if not isinstance(each.outcome, str))
                results.append([result, result - rolls, result - sum(e.change[0] for e in luck)])
            variances.append(np.var(results, axis=0))
        drawn = np.random.default_rng(0).choice(variances, (2000, len(starts))).sum(axis=1)
        totals = np.sum(variances, axis=0)
        for column, kind in enumerate(("rolls", "rolls and draws"), 1):
            low, high = np.quantile(drawn[:, 0] / drawn[:, column], [0.025, 0.975])
            print(
                f"{judge}, less the luck of {kind}, {len(starts)} positions of {trials} games: "
                f"{totals[0] / totals[column]:.2f} ({low:.2f} to {high:.2f}) times fewer",
                flush=True,
            )


PARTS = {
    part.__name__: part
    for part in (
        *(planner, ppo, champion, budgets, unseen, options, style, levels, mask, calibration),
        *(master, master_against_champion, master_alone, master_budgets, master_calibration),
        *(same_search, held_out, grandmaster, grandmaster_against_planner, grandmaster_depth),
        *(grandmaster_held_out, grandmaster_rules, grandmaster_calibration, drift, rollouts),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--players", type=int, nargs="+", default=SIZES)
    parser.add_argument("--depths", type=int, nargs="+", default=DEPTHS)
    parser.add_argument("--judges", nargs="+", default=JUDGES, help="for drift and rollouts")
    parser.add_argument("--options", nargs="+", default=OPTIONS, choices=EACH_OPTION)
    args = parser.parse_args()
    SIZES, DEPTHS, JUDGES, OPTIONS = args.players, args.depths, args.judges, args.options
    for name in ("ppo", "champion", "master"):  # compiling is not timed
        play_games([make(name), make("planner")], [0], max_rounds=2)
    for name in args.parts:
        PARTS[name](args.games)
