"""PPO with a convolutional network on the planes. It has no move features and no teacher.

    python examples/convolutional_ppo.py --steps 5000000 --out runs/planes
    cubist evaluate runs/planes/bot.py:Bot planner

An action is scored from its parts: its cell, workroom, value and artist. Convolutions run over the
cells and along the six values. So what is learnt about one cell or one die holds for the others.
"""

import shutil
import time
from pathlib import Path

import gymnasium
import numpy as np
import torch
import typer
from torch import Tensor, nn

from cubist_agents.arena import evaluate
from cubist_env import Game, States, cubist_v0
from cubist_env.cubist_v0 import ROOM_PLANES, SUMMARY_SIZE

GAMES, ROLLOUT, EPOCHS, MINIBATCHES = 256, 32, 2, 8
LEARNING_RATE, GAMMA, LAMBDA, CLIP, ENTROPY = 3e-3, 0.95, 0.8, 0.2, 0.02
# The opponent from each share of the run on. Against a good one at first, a beginner learns only
# that bad things follow `end`, and wastes its dice to put that off.
OPPONENTS = {0.0: "random", 0.1: "greedy"}
CHANNELS, HEAD, WIDTH = 16, 48, 128

ACTIONS = cubist_v0.action_map()
KINDS = torch.tensor(np.unique(ACTIONS.kind, return_inverse=True)[1])
# Each action's parts, as places in a table whose first row stands for "none".
IN_ROOM, AT_ARTIST = (
    (ACTIONS.room >= 0) & (ACTIONS.cell >= 0),
    np.isin(ACTIONS.kind, ["bid", "use"]),
)
CELL = torch.tensor(np.where(IN_ROOM, 25 * ACTIONS.room.astype(int) + ACTIONS.cell, -1))
PARTS = torch.tensor(
    np.stack([ACTIONS.room + 1, ACTIONS.value.clip(0), (ACTIONS.slot + 1) * AT_ARTIST])
).long()
# The places in the vector of what it says about each workroom, each value and each artist.
VECTOR_SIZE = len(Game(2).observe(observation="planes")["vector"])
FIELD = {name: at.astype(int) for name, at in cubist_v0.split(np.arange(VECTOR_SIZE)).items()}
BY_ROOM = np.column_stack([FIELD[name] for name in ("room_dice", "dead", "finished", "progress")])
BY_VALUE = np.vstack([FIELD[name] for name in ("hand", "bonus_values", "salvaged", "wanted")])
BY_ARTIST = np.column_stack([FIELD[name] for name in ("effects", "gifts", "costs", "rival_bids")])


def inputs(observation: dict[str, np.ndarray], mask: np.ndarray) -> tuple[Tensor, ...]:
    """The workrooms, as (positions, 2, 5, 5, planes), the summary of the rest, and the mask."""
    planes = torch.from_numpy(observation["planes"][:, : 2 * ROOM_PLANES])
    rooms = planes.unflatten(1, (2, ROOM_PLANES)).permute(0, 1, 3, 4, 2).contiguous()
    return rooms, torch.tensor(observation["vector"][:, :SUMMARY_SIZE]), torch.tensor(mask != 0)


def take(table: Tensor, places: Tensor) -> Tensor:
    return table.flatten(0, -2).index_select(0, places)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.Linear(ROOM_PLANES, CHANNELS)
        self.around = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.by_cell = nn.Linear(2 * CHANNELS, HEAD)
        self.by_room = nn.Linear(CHANNELS + BY_ROOM.shape[1], HEAD)
        self.by_value = nn.Conv1d(
            len(BY_VALUE), HEAD, 5, padding=2
        )  # a die goes with its neighbours
        self.by_artist = nn.Linear(BY_ARTIST.shape[1], HEAD)
        self.by_value_alone = nn.Parameter(torch.zeros(6, HEAD))
        self.by_kind, self.by_action = (
            nn.Embedding(int(KINDS.max()) + 1, HEAD),
            nn.Embedding(672, HEAD),
        )
        self.trunk = nn.Sequential(nn.Linear(SUMMARY_SIZE + 2 * HEAD, WIDTH), nn.ReLU())
        self.to_head = nn.Linear(WIDTH, HEAD)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(HEAD, HEAD), nn.ReLU(), nn.Linear(HEAD, 1))
        self.critic = nn.Sequential(nn.Linear(WIDTH, HEAD), nn.ReLU(), nn.Linear(HEAD, 1))
        self.by_kind.weight.data *= 0.3
        self.by_action.weight.data *= 0
        self.head[-1].weight.data *= 0.1  # so that at first all moves are as likely

    def forward(self, rooms: Tensor, summary: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's log-probability, and each position's value."""
        cells = self.cells(rooms).relu_()
        around = self.around(cells.flatten(0, 1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).relu()
        pooled = torch.cat([cells.mean((2, 3)) * 4, summary[:, BY_ROOM]], 2)
        by_room = self.by_room(pooled)
        trunk = self.trunk(torch.cat([summary, by_room.relu().flatten(1)], 1))
        by_value = self.by_value(summary[:, BY_VALUE]).mT + self.by_value_alone
        # Only the offered actions are scored, each from the sum of what its parts give.
        rows, actions = mask.nonzero(as_tuple=True)
        hidden = (
            self.by_kind(KINDS[actions]) + self.by_action(actions) + take(self.to_head(trunk), rows)
        )
        tables = by_room, by_value, self.by_artist(summary[:, BY_ARTIST])
        for table, places in zip(tables, PARTS[:, actions], strict=True):
            table = nn.functional.pad(table, (0, 0, 1, 0))
            hidden += take(table, rows * table.shape[1] + places)
        cell = CELL[actions]
        seen = torch.cat([take(each, 50 * rows + cell.clip(0)) for each in (cells, around)], 1)
        scores = self.head(hidden + self.by_cell(seen) * (cell >= 0)[:, None])[:, 0]
        logits = torch.full(mask.shape, -1e8).index_put((rows, actions), scores)
        return logits.log_softmax(1), self.critic(trunk)[:, 0]


class Bot:
    """The network as an agent. `main` saves a copy of this file beside the weights."""

    def __init__(self, network: Network | None = None) -> None:
        self.network = network or Network()
        if network is None:
            self.network.load_state_dict(torch.load(Path(__file__).with_name("weights.pt")))

    @torch.no_grad()
    def act_batch(self, states: States) -> np.ndarray:
        seen = inputs(states.observe(observation="planes"), states.action_mask("sensible"))
        return self.network(*seen)[0].argmax(1).numpy()


@torch.no_grad()
def roll_out(envs, network: Network, seen: tuple[Tensor, ...]) -> tuple[tuple[Tensor, ...], list]:
    """Gives what is seen next, and the steps with their advantages and returns."""
    steps = []
    for _ in range(ROLLOUT):
        log_chances, values = network(*seen)
        totals = log_chances.exp().cumsum(1)
        drawn = torch.rand(GAMES, 1).clamp(min=1e-6) * totals[:, -1:]
        actions = torch.searchsorted(totals, drawn)
        observation, rewards, terminated, truncated, info = envs.step(actions[:, 0].numpy())
        # The discount is for each turn, not each move, so a long turn neither gains nor loses.
        discounts = np.where(ACTIONS.kind[actions[:, 0]] == "end", GAMMA, 1)
        after = torch.tensor(np.stack([rewards, discounts * ~(terminated | truncated)])).float()
        steps.append((*seen, actions, log_chances.gather(1, actions)[:, 0], values, *after))
        seen = inputs(observation, info["action_mask"])
    *columns, values, rewards, discounts = map(torch.stack, zip(*steps, strict=True))
    advantages, advantage, next_values = torch.zeros(ROLLOUT, GAMES), 0, network(*seen)[1]
    for t in reversed(range(ROLLOUT)):
        ahead = discounts[t] * (next_values + LAMBDA * advantage)
        advantages[t] = advantage = rewards[t] + ahead - values[t]
        next_values = values[t]
    return seen, [column.flatten(0, 1) for column in (*columns, advantages, advantages + values)]


def learn(network: Network, optimizer: torch.optim.Optimizer, rollout: list[Tensor]) -> None:
    # The step after a game's end only resets it, and has an empty mask.
    (real,) = rollout[2].any(1).nonzero(as_tuple=True)
    for _ in range(EPOCHS):
        for batch in real[torch.randperm(len(real))].chunk(MINIBATCHES):
            *seen, actions, old, advantages, returns = (c.index_select(0, batch) for c in rollout)
            log_chances, values = network(*seen)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            ratio = (log_chances.gather(1, actions)[:, 0] - old).exp()
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            offered = log_chances[seen[2]]
            entropy = -(offered.exp() * offered).sum() / len(batch)
            optimizer.zero_grad()
            ((values - returns).square().mean() - gain.mean() - ENTROPY * entropy).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()


def main(
    steps: int = 5_000_000,
    seed: int = 0,
    checks: int = 5,
    games: int = 400,
    out: Path = Path("runs/planes"),
) -> None:
    """Train for so many steps, and stop `checks` times to play `games` against each opponent."""
    if out.exists():
        raise typer.BadParameter(f"{out} exists already", param_hint="--out")
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "cubist_env:Cubist-v0", GAMES, opponents=OPPONENTS[0], observation="planes", max_rounds=20
    )
    observation, info = envs.reset(seed=seed << 32)
    seen, network = inputs(observation, info["action_mask"]), Network()
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    out.mkdir(parents=True)
    shutil.copyfile(__file__, out / "bot.py")
    done, minutes = 0, 0.0  # of the processor, and not counting the checks
    for check in range(1, checks + 1):
        began = time.process_time()
        while done + GAMES * ROLLOUT <= max(steps * check / checks, GAMES * ROLLOUT):
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1.03 - done / steps)
            envs.set_opponents(OPPONENTS[max(at for at in OPPONENTS if at <= done / steps)])
            seen, rollout = roll_out(envs, network, seen)
            learn(network, optimizer, rollout)
            done += GAMES * ROLLOUT
        minutes += (time.process_time() - began) / 60
        torch.save(network.state_dict(), out / "weights.pt")
        for opponent in ("greedy", "planner"):
            result = evaluate([Bot(network), opponent], games=games, seed=seed + check, workers=1)
            wins = f"{result.agents[0].win_rate:.1%} of {games} games against {opponent}"
            print(f"{minutes:.1f} minutes, {done:,} steps: {wins}", flush=True)
    print(f"To measure it: cubist evaluate {out / 'bot.py'}:Bot planner")


if __name__ == "__main__":
    typer.run(main)
