"""Self-play PPO on `BatchEnv`, in CleanRL's manner: python examples/self_play_ppo.py

One network plays every seat, and each seat has a trajectory of its own.
"""

import shutil
from pathlib import Path

import numpy as np
import torch
import typer
from torch import nn
from torch.distributions import Categorical

from cubist_env import BatchEnv, States, cubist_v0

OBSERVATION, FEATURES = 901, 64
ROLLOUT, EPOCHS, MINIBATCH = 32, 2, 512
GAMMA, LAMBDA, CLIP, ENTROPY = 0.995, 0.9, 0.2, 0.01


def mlp(inputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
    )


class Agent(nn.Module):
    """The actor scores each move from its row of features, which learns far sooner than 672
    outputs would. The critic values the observation."""

    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = mlp(FEATURES), mlp(OBSERVATION)

    def forward(self, observation, features, starts, counts):
        """Each position's moves are `counts` rows of the packed `features`, from `starts` on."""
        places = torch.arange(counts.max())
        used = places < counts[:, None]
        rows = features[(starts[:, None] + places)[used]].clamp(max=16)
        logits = torch.full(used.shape, -1e9)
        logits[used] = self.actor(rows / 4).squeeze(1)
        return Categorical(logits=logits), self.critic(observation.clamp(max=16) / 8).squeeze(1)


class Bot:
    """The trained network as an agent. `main` saves a copy of this file beside the weights."""

    def __init__(self) -> None:
        self.agent = Agent()
        self.agent.load_state_dict(torch.load(Path(__file__).with_name("weights.pt")))

    @torch.no_grad()
    def act_batch(self, states: States):
        rows, actions, features = states.move_features("sensible")
        offsets = rows.searchsorted(np.arange(len(states) + 1))
        arrays = states.observe(), features, offsets[:-1], np.diff(offsets)
        policy, _ = self.agent(*map(torch.from_numpy, arrays))
        return actions[offsets[:-1] + policy.mode.numpy()]


def advantages(players, values, rewards, ended):
    """GAE along each seat's own moves. A seat is also paid what arrives on others' turns, such as
    its loss. `players` and `values` have one step more than the others, to bootstrap from."""
    steps, games, seats = rewards.shape
    rows, result = np.arange(games), np.zeros((steps, games), np.float32)
    # The game is zero-sum, so the seats that are waiting share the opposite of the mover's value.
    next_value = np.repeat(-values[-1][:, None] / (seats - 1), seats, axis=1)
    next_value[rows, players[-1]] = values[-1]
    next_advantage, owed = np.zeros((2, games, seats))
    for t in reversed(range(steps)):
        next_value[ended[t]] = next_advantage[ended[t]] = owed[ended[t]] = 0
        owed += rewards[t]
        mover = rows, players[t]
        delta = owed[mover] + GAMMA * next_value[mover] - values[t]
        result[t] = delta + GAMMA * LAMBDA * next_advantage[mover]
        next_value[mover], next_advantage[mover], owed[mover] = values[t], result[t], 0
    return result


def main(
    steps: int = 1_000_000,
    games: int = 128,
    players: int = 2,
    seed: int = 0,
    out: Path = Path("runs/self_play"),
) -> None:
    torch.manual_seed(seed)
    env = BatchEnv(games, players, reward="score", mask="sensible", move_features="packed")
    step = env.reset(seed)
    agent = Agent()
    optimizer = torch.optim.Adam(agent.parameters(), 2e-3)

    for done in range(0, steps, games * ROLLOUT):
        seen, movers, values, rewards, ended, scores = [], [], [], [], [], []
        for t in range(ROLLOUT + 1):
            arrays = step.observation, step.move_features, step.move_offsets
            observation, features, offsets = map(torch.from_numpy, arrays)
            with torch.no_grad():
                policy, value = agent(observation, features, offsets[:-1], offsets.diff())
            movers.append(step.player)
            values.append(value.numpy())
            if t == ROLLOUT:
                break
            choice = policy.sample()
            seen.append((observation, features, offsets.diff(), choice, policy.log_prob(choice)))
            row = step.move_features[step.move_offsets[:-1] + choice.numpy()]
            step = env.step(cubist_v0.split(row)["action"] @ [1, 128])
            rewards.append(step.rewards)
            ended.append(step.terminated | step.truncated)  # a game that is cut off pays nothing
            scores += env.last_scores(ended[-1]).ravel().tolist()

        advantage = torch.from_numpy(advantages(*map(np.array, (movers, values, rewards, ended))))
        target = (advantage + torch.from_numpy(np.array(values[:-1]))).ravel()
        advantage = ((advantage - advantage.mean()) / (advantage.std() + 1e-8)).ravel()
        observation, features, counts, choice, old_log_prob = map(
            torch.cat, zip(*seen, strict=True)
        )
        starts = counts.cumsum(0) - counts
        for _ in range(EPOCHS):
            for part in torch.randperm(len(choice)).split(MINIBATCH):
                policy, value = agent(observation[part], features, starts[part], counts[part])
                ratio = (policy.log_prob(choice[part]) - old_log_prob[part]).exp()
                clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
                gain = torch.min(ratio * advantage[part], clipped * advantage[part])
                loss = (
                    0.5 * (value - target[part]) ** 2 - gain - ENTROPY * policy.entropy()
                ).mean()
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()
        if scores:
            ends = f"{len(scores) // players} games ended, with {np.mean(scores):.1f} points a seat"
            print(f"{done + games * ROLLOUT:,} steps: {ends}")
    out.mkdir(parents=True, exist_ok=True)
    torch.save(agent.state_dict(), out / "weights.pt")
    shutil.copyfile(__file__, out / "bot.py")
    print(f"To measure it: cubist evaluate {out / 'bot.py'}:Bot greedy")


if __name__ == "__main__":
    typer.run(main)
