"""TorchRL's PPO on the AEC env, with one network for all seats: python examples/torchrl_ppo.py"""

from pathlib import Path

import torch
import typer
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

from cubist_env import cubist_v0


def main(games: int = 200, players: int = 2, out: Path = Path("torchrl.pt")) -> None:
    torch.manual_seed(0)
    aec = cubist_v0.env(players, reward="score", mask="sensible", max_rounds=30)
    env = PettingZooWrapper(aec, use_mask=True, group_map={"seats": aec.possible_agents}, seed=0)
    (size,) = aec.observation_space("player_0")["observation"].shape

    scale = TensorDictModule(lambda seen: seen / 8, [("observation", "observation")], ["inputs"])
    logits = TensorDictModule(MLP(size, 672, num_cells=[128]), ["inputs"], ["logits"])
    actor = ProbabilisticActor(
        TensorDictSequential(scale, logits),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(size, 1, num_cells=[128]), in_keys=["inputs"])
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
    torch.save(actor.state_dict(), out)


if __name__ == "__main__":
    typer.run(main)
