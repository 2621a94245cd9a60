"""Gumbel AlphaZero with chance nodes, on `States`, for two players. It has no teacher.

    python examples/gumbel_alphazero.py --out runs/zero
    cubist evaluate runs/zero/bot.py:Bot planner
    python examples/gumbel_alphazero.py --speed     # the search alone, with a trivial evaluator

The search is that of Danihelka et al., "Policy improvement by planning with Gumbel" (2022), run in
many games at once. A move that leads to a roll or a draw makes a chance node, whose children are
sampled outcomes. The policy reads each move's features, and the value network each seat's.

Every value is seat 0's expected `outcome` at the end of the game. Seat 1 wants it low.
"""

import shutil
import time
from collections import deque
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer
from torch import nn

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_env import States

WIDTH = 8  # the children of a node
PHASES = ((8, 8), (4, 4), (2, 4))  # sequential halving: moves still considered, and simulations
SIMULATIONS = sum(simulations for _, simulations in PHASES)
Q_SCALE = 20.0  # logits for one unit of value
TRUST = 0.8  # in the policy's own logits; under 1, it never stops exploring
POINT = 0.1  # a point of lead, where a win is 1 and a loss is -1
GAMES, MOVES, MAX_TURNS = 512, 16, 60  # a round of self-play makes so many moves in each game
TD_LAMBDA, LEARNING_RATE, BATCH, BATCHES, MEMORY = 0.8, 3e-3, 512, 32, 8
MOVE_FEATURES, CODES = 64, 24  # the codes are one-hot: 16 for a move's kind and 8 for an effect
HASHES = np.random.default_rng(0).integers(1 << 62, size=1 + MOVE_FEATURES // 4)
NEVER = -1e9  # the logit of an empty place


class Evaluation(NamedTuple):
    """The moves of some positions, packed, and the positions' values."""

    rows: np.ndarray
    actions: np.ndarray
    logits: np.ndarray
    features: np.ndarray
    gains: np.ndarray  # for each position, what seat 0 will add to its outcome from here on


Evaluator = Callable[[States], Evaluation]
seat_features = make("master").seat_features  # only what it reads, and none of what it has learnt


def outcome(states: States) -> np.ndarray:
    """Seat 0's win or loss, once there is one, and its lead: that shows a beginner the way."""
    return (POINT * states.scores + states.shares) @ [1, -1]


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def mlp(*widths: int) -> nn.Module:
    layers = [part for pair in pairwise(widths) for part in (nn.ReLU(), nn.Linear(*pair))]
    layers[-1].weight.data *= 0.1
    return nn.Sequential(*layers[1:])


def squashed(features: torch.Tensor) -> torch.Tensor:
    """Most features are small counts, and a few reach 100."""
    return features.float().abs().sqrt_().copysign_(features) / 2


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.policy = mlp(CODES + MOVE_FEATURES - 4, 96, 48, 1)
        self.value = mlp(seat_features(States.deal(1)).shape[2], 128, 32, 1)

    def logits(self, moves: torch.Tensor) -> torch.Tensor:
        # A row begins with the move's kind, its action in two parts, and its artist's effect.
        places = moves[:, [0, 3]].long() + torch.tensor([0, CODES - 8])
        codes = torch.zeros(len(moves), CODES).scatter_(1, places, 1)
        return self.policy(torch.cat([codes, squashed(moves[:, 4:])], 1))[:, 0]

    def gains(self, seats: torch.Tensor) -> torch.Tensor:
        first, second = self.value(squashed(seats))[..., 0].unbind(1)
        return first - second

    @torch.no_grad()
    def evaluate(self, states: States) -> Evaluation:
        """Of moves with the same features, such as one shape turned four ways, it gives one."""
        rows, actions, features = states.move_features()
        features[:, 1:3] = 0
        keys = features.view(np.int32) @ HASHES[1:] + rows * HASHES[0]
        kept = np.sort(np.unique(keys, return_index=True)[1])
        logits = self.logits(torch.from_numpy(features := features[kept]))
        gains = self.gains(torch.from_numpy(seat_features(states)))
        return Evaluation(rows[kept], actions[kept], logits.numpy(), features, gains.numpy())


def trivial(states: States) -> Evaluation:
    rows, actions = states.action_mask("sensible").nonzero()
    return Evaluation(rows, actions, *np.zeros((2, len(rows))), np.zeros(len(states)))


def best_moves(moves: Evaluation, scores: np.ndarray, count: int) -> np.ndarray:
    """(count, WIDTH): the places in `moves` of each position's best, and -1 where it has fewer."""
    order = np.argsort(moves.rows * 1e3 - scores.clip(-400, 400))
    ranks = np.arange(len(order)) - moves.rows.searchsorted(np.arange(count))[moves.rows]
    places, kept = np.full((count, WIDTH), -1), ranks < WIDTH
    places[moves.rows[kept], ranks[kept]] = order[kept]
    return places


class Search:
    """A tree for each root. Each simulation adds one node to every tree, in the games' order."""

    def __init__(self, roots: States, evaluator: Evaluator, rng: np.random.Generator, noise: float):
        self.games, self.evaluator = np.arange(len(roots)), evaluator
        nodes = len(roots) * (SIMULATIONS + 1)
        self.pool, self.used = roots[np.zeros(nodes, int)], 0
        self.signs, self.values = np.zeros((2, nodes))  # a sign is 0 where nobody chooses
        self.actions, self.children = np.full((2, nodes, WIDTH), -1)
        self.logits, self.visits, self.totals = np.zeros((3, nodes, WIDTH))
        # All the chance nodes of a tree share their seeds, so that moves meet the same luck.
        self.seeds = rng.integers(1 << 62, size=(len(roots), WIDTH))
        moves = evaluator(roots)
        gumbels = noise * rng.gumbel(size=len(moves.rows))
        places = self.add(roots, moves, gumbels)
        self.features, self.gumbels = moves.features[places], gumbels[places]
        considered = self.logits[self.games] > NEVER
        for most, simulations in PHASES:
            scores = np.where(considered, self.gumbels + self.improved(self.games), -np.inf)
            considered &= np.argsort(np.argsort(-scores)) < most
            for _ in range(simulations):
                fewest = scores - 1e6 * self.visits[self.games]
                self.simulate(np.where(considered, fewest, -np.inf).argmax(axis=1))
        scores = np.where(considered, self.gumbels + self.improved(self.games), -np.inf)
        self.choices = scores.argmax(axis=1)

    def add(self, states: States, moves: Evaluation, noise: np.ndarray) -> np.ndarray:
        """Make a node of each position, and give the places in `moves` of its children."""
        nodes, self.used = self.used + self.games, self.used + len(states)
        self.pool[nodes], self.values[nodes] = states, outcome(states) + moves.gains
        places = best_moves(moves, moves.logits + noise, len(states))
        due = np.flatnonzero(places[:, 0] >= 0)
        at, rows = places[due], nodes[due]
        self.signs[rows], self.actions[rows] = 1 - 2 * states.player[due], moves.actions[at]
        self.logits[rows] = np.where(at >= 0, moves.logits[at], NEVER)
        return places

    def q_values(self, nodes: np.ndarray) -> np.ndarray:
        """A child's mean value, or its parent's while it has had no visit."""
        visits, totals = self.visits[nodes], self.totals[nodes]
        own = (self.values[nodes] + totals.sum(axis=1)) / (1 + visits.sum(axis=1))
        return np.where(visits > 0, totals / visits.clip(1), own[:, None])

    def improved(self, nodes: np.ndarray) -> np.ndarray:
        """The logits of the improved policy. At a chance node they are all equal."""
        return TRUST * self.logits[nodes] + Q_SCALE * self.signs[nodes, None] * self.q_values(nodes)

    def simulate(self, first_places: np.ndarray) -> None:
        nodes, places, going = self.games.copy(), first_places, self.games
        path = []
        while len(going):
            path.append((going, nodes[going], places[going]))
            children = self.children[path[-1][1:]]
            going, children = going[children >= 0], children[children >= 0]
            # The child whose share of the visits is furthest behind the improved policy.
            visits = self.visits[children]
            behind = softmax(self.improved(children)) - visits / (1 + visits.sum(1, keepdims=True))
            behind[self.logits[children] == NEVER] = -np.inf
            nodes[going], places[going] = children, behind.argmax(axis=1)
        states, rolls = self.pool[nodes].apply(self.actions[nodes, places]), self.signs[nodes] == 0
        states[rolls] = states[rolls].sample(self.seeds[rolls, places[rolls]])
        self.children[nodes, places] = new = self.used + self.games
        self.add(states, self.evaluator(states), np.zeros(1))
        for games, parents, chosen in path:
            self.visits[parents, chosen] += 1
            self.totals[parents, chosen] += self.values[new[games]]


class Bot:
    """The search as an agent. `train` saves a copy of this file beside the weights."""

    def __init__(self, network: Network | None = None) -> None:
        self.network = network or Network()
        if network is None:
            self.network.load_state_dict(torch.load(Path(__file__).with_name("weights.pt")))

    def act_batch(self, states: States, seeds: np.ndarray) -> np.ndarray:
        search = Search(states, self.network.evaluate, np.random.default_rng(seeds), noise=0)
        return search.actions[search.games, search.choices]


def self_play(
    states: States, network: Network, rng: np.random.Generator
) -> tuple[States, list[torch.Tensor]]:
    """Make some moves in every game. Gives the games, and an example for each move."""
    steps, examples = [], []
    for _ in range(MOVES):
        search = Search(states, network.evaluate, rng, noise=1)
        roots, choices = search.games, search.choices
        policy, q_values = softmax(search.improved(roots)), search.q_values(roots)
        # The value network learns the position after the move, which may be a chance node.
        after = states.apply(search.actions[roots, choices])
        examples.append(
            (search.features, search.logits[roots] > NEVER, policy, seat_features(after))
        )
        ended = after.is_over | (after.turn >= MAX_TURNS)
        steps.append(((policy * q_values).sum(1), q_values[roots, choices], outcome(after), ended))
        states = after.sample(rng.integers(1 << 62))
        states[ended] = States.deal(len(states), seed=rng.integers(1 << 62))[ended]
    # Its target is the TD(λ) return, with what later exploring cost given back.
    returns, gains = steps[-1][1], []
    for value, chosen, so_far, ended in reversed(steps):
        returns = np.where(ended, so_far, returns)
        gains.insert(0, returns - so_far)
        returns = value + TD_LAMBDA * (returns - chosen)
    columns = [*map(np.concatenate, zip(*examples, strict=True)), np.concatenate(gains)]
    return states, [torch.from_numpy(column) for column in columns]


def learn(network: Network, optimizer: torch.optim.Optimizer, memory: deque) -> None:
    columns = [torch.cat(column) for column in zip(*memory, strict=True)]
    for batch in torch.randint(len(columns[0]), (BATCHES, BATCH)):
        moves, offered, policy, seats, gains = (each.index_select(0, batch) for each in columns)
        logits = torch.full(offered.shape, NEVER).masked_scatter(
            offered, network.logits(moves[offered])
        )
        policy_loss = nn.functional.cross_entropy(logits, policy.float())
        value_loss = nn.functional.mse_loss(network.gains(seats), gains.float())
        optimizer.zero_grad()
        (policy_loss + value_loss).backward()
        optimizer.step()


def train(steps: int, seed: int, checks: int, games: int, out: Path) -> None:
    torch.manual_seed(seed)
    network, rng, memory = Network(), np.random.default_rng(seed), deque(maxlen=MEMORY)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    states, moves, spent = States.deal(GAMES, seed=seed), 0, 0.0  # the processor's minutes
    Search(states[:1], network.evaluate, rng, noise=0)  # compiling is not counted
    out.mkdir(parents=True)
    shutil.copyfile(__file__, out / "bot.py")
    for check in range(1, checks + 1):
        while moves + GAMES * MOVES <= max(steps * check / checks, GAMES * MOVES):
            began = time.process_time()
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1.02 - moves / steps)
            states, examples = self_play(states, network, rng)
            memory.append(examples)
            learn(network, optimizer, memory)
            moves, spent = moves + GAMES * MOVES, spent + (time.process_time() - began) / 60
        torch.save(network.state_dict(), out / "weights.pt")
        table = [Bot(network), "planner"]
        result = evaluate(table, games=games, seed=1000 * seed + check, workers=1)
        wins = result.agents[0].win_rate
        print(f"{spent:.1f} minutes, {moves:,} moves: {wins:.1%} of {games} games", flush=True)
    print(f"To measure it: cubist evaluate {out / 'bot.py'}:Bot planner")


def measure_speed(seed: int) -> None:
    rng, states = np.random.default_rng(seed), States.deal(GAMES, seed=seed)
    for move in range(41):
        if move == 1:  # the first compiles
            began = time.process_time()
        search = Search(states, trivial, rng, noise=1)
        states = states.step(search.actions[search.games, search.choices], move)
        states[states.is_over] = States.deal(1, seed=move)
    print(f"{move * GAMES * SIMULATIONS / (time.process_time() - began):,.0f} simulations a second")


def main(
    steps: int = 600_000,
    seed: int = 0,
    checks: int = 3,
    games: int = 400,
    out: Path = Path("runs/zero"),
    speed: bool = False,
) -> None:
    """Train on so many moves, and stop `checks` times to play `games` against planner."""
    torch.set_num_threads(1)
    if speed:
        measure_speed(seed)
    elif out.exists():
        raise typer.BadParameter(f"{out} exists already", param_hint="--out")
    else:
        train(steps, seed, checks, games, out)


if __name__ == "__main__":
    typer.run(main)
