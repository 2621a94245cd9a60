"""A user's network, with batch norm and dropout. tests/samples/run-2-network has its weights."""

import torch
from torch import nn


class Small(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(149, width), nn.BatchNorm1d(width), nn.Dropout(0.1))
        self.policy, self.value = nn.Linear(width, 672), nn.Linear(width, 4)

    def hidden(self, states):
        return self.body(torch.from_numpy(states.observe(observation="planes")["vector"][:, :149]))

    def priors(self, states):
        return self.policy(self.hidden(states)).softmax(1)

    def values(self, states):
        return self.value(self.hidden(states))[:, : states.players.max()].softmax(1)
