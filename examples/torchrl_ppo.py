"""TorchRL's PPO on the AEC env, with one network for all seats: python examples/torchrl_ppo.py"""

import shutil
from pathlib import Path

import torch
import typer
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

from cubist_env import States, cubist_v0

SIZE, SCALE = 901, 8  # an observation's numbers, and what they are divided by


def make_net() -> MLP:
    return MLP(SIZE, 672, num_cells=[128])


class Bot:
    """The trained network as an agent. `main` saves a copy of this file beside the weights."""

    def __init__(self) -> None:
        self.net = make_net()
        self.net.load_state_dict(torch.load(Path(__file__).with_name("weights.pt")))

    @torch.no_grad()
    def act_batch(self, states: States):
        logits = self.net(torch.from_numpy(states.observe()) / SCALE)
        offered = torch.from_numpy(states.action_mask("sensible"))
        return logits.where(offered, -torch.inf).argmax(1)


def main(games: int = 200, players: int = 2, out: Path = Path("runs/torchrl")) -> None:
    torch.manual_seed(0)
    aec = cubist_v0.env(players, reward="score", mask="sensible", max_rounds=30)
    env = PettingZooWrapper(aec, use_mask=True, group_map={"seats": aec.possible_agents}, seed=0)

    scale = TensorDictModule(
        lambda seen: seen / SCALE, [("observation", "observation")], ["inputs"]
    )
    logits = TensorDictModule(net := make_net(), ["inputs"], ["logits"])
    actor = ProbabilisticActor(
        TensorDictSequential(scale, logits),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(SIZE, 1, num_cells=[128]), in_keys=["inputs"])
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

    def choose(step):
        return step.set("seats", actor(step["seats"]))

    for game in range(games):
        with torch.no_grad():
            played = env.rollout(10_000, choose, trust_policy=True)
            # Every seat has a row at every step, so its return includes what others' moves paid.
            rewards, seats = played["next", "seats", "reward"], played["seats"]
            seats["value_target"] = rewards.flip(0).cumsum(0).flip(0)
            moves = seats[seats["mask"]]  # only the mover's row holds a choice
            moves["advantage"] = moves["value_target"] - critic(moves)["state_value"]
        for _ in range(4):
            losses = ppo(moves)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        print(f"game {game + 1}: {len(moves)} moves, scores {aec.game.scores}")
    out.mkdir(parents=True, exist_ok=True)
    torch.save(net.state_dict(), out / "weights.pt")
    shutil.copyfile(__file__, out / "bot.py")
    print(f"To measure it: cubist evaluate {out / 'bot.py'}:Bot greedy")


if __name__ == "__main__":
    typer.run(main)
