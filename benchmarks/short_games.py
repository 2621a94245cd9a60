"""The last step of `grandmaster`'s training, for games that fewer than five sculptures end.

    python -m benchmarks.short_games runs/grandmaster/leg-28/policy.safetensors OUT

The legs meet few such games, and leave it too sure of their endings. Only the weights that read
`fewer_to_end` learn here. That feature is zero in all other games, whose play does not change.
"""

import argparse
from dataclasses import replace

import numpy as np
import torch

from cubist_agents.learning.networks import ValueNetwork, hidden_widths, load_weights
from cubist_agents.learning.search_games import Searching, SelfPlayTask, play_master
from cubist_agents.networks.grandmaster_features import GRANDMASTER_SEAT
from cubist_agents.networks.weights import Weights
from cubist_agents.players.guided.master import GuidedSettings
from cubist_env import Rules

FIRST, COLUMN = "value.layers.0.weight", int(GRANDMASTER_SEAT.entries("fewer_to_end"))
SIZES, RULES = (2, 3, 4, 4), [Rules(sculptures_to_end=count) for count in (1, 2, 3, 3, 3, 3, 4, 4)]
GAMES, BATCH, RATE = 256, 512, 0.004


def with_column(weights, column):
    first = weights.tensors[FIRST].copy()
    first[:, COLUMN] = column
    return replace(weights, tensors=weights.tensors | {FIRST: first})


def disturbed(before, after):
    """The first layer's units whose other weights are quantised differently, and if any are."""
    old, new = (with_column(each.quantised(), 0).tensors for each in (before, after))
    units = (old[FIRST] != new[FIRST]).any(axis=1)
    return units, any((old[name] != new[name]).any() for name in old)


def confined(weights, column):
    """Quantising scales each unit by its largest sum, so shrink the changes that would move one."""
    own = weights.tensors[FIRST][:, COLUMN]
    while (found := disturbed(weights, with_column(weights, column)))[1]:
        column = own + (column - own) * (np.where(found[0], 0.5, 1) if found[0].any() else 0.95)
    return with_column(weights, column)


def learn(weights, rounds):
    value = weights.part("value")
    network = ValueNetwork(hidden_widths(value), GRANDMASTER_SEAT).requires_grad_(False)
    load_weights(network, value)
    first = network.layers[0].weight.requires_grad_()
    optimizer, mask = torch.optim.Adam([first]), torch.arange(first.shape[1]) == COLUMN
    search, played = GuidedSettings(24, prune=True), {}
    for number in range(rounds):
        now = with_column(weights, first[:, COLUMN].detach().numpy())
        for place, players in enumerate(SIZES):
            decks, seed = [None] * len(RULES), number * len(SIZES) + place
            task = SelfPlayTask(now, GAMES, players, decks, RULES, seed, 30, td_lambda=0.9)
            played[place] = play_master(task, Searching(search, search, 1.0))
        optimizer.param_groups[0]["lr"] = RATE * (1 - number / rounds)
        for _ in range(20):
            optimizer.zero_grad()
            for features, targets, *_ in played.values():
                rows = torch.randint(len(features), (BATCH,)).numpy()
                scores = network(torch.tensor(features[rows]))
                torch.nn.functional.cross_entropy(scores, torch.tensor(targets[rows])).backward()
            first.grad *= mask
            optimizer.step()
    return confined(weights, first[:, COLUMN].detach().numpy())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("start")
    parser.add_argument("out")
    parser.add_argument("--rounds", type=int, default=30)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    learn(Weights.load(args.start), args.rounds).save(args.out)
