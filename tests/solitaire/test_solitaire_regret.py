import sys
from pathlib import Path

import gymnasium
import pytest
from sb3_contrib import MaskablePPO

from cubist_agents import make, search_with, solitaire_regret
from cubist_agents.learning import SolitaireVecEnv
from cubist_env import CubistError, Deck, Game
from cubist_env.formats.decks import Sculpture
from cubist_env.seeds import row_seeds

BOTS = Path(__file__).parents[2] / "examples/bots"
DIE, PAIR = Sculpture("die", ((1,),), 1), Sculpture("pair", ((2,),), 1)

PROGRAM = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        print('{"ready": true}', flush=True)
    elif message["type"] == "move":
        move = min(message["legal"][::-1], key=lambda move: "cbea".index(move[0]))
        print(json.dumps({"move": move}), flush=True)
"""


class Late:
    """Passes for some turns, and then builds and completes as soon as it can."""

    def __init__(self, turns):
        self.turns = turns

    def act(self, game):
        if game.turn < 2 * self.turns:
            return "end"
        return min(game.legal_moves(), key=lambda move: "cbea".index(move.kind[0]))


@pytest.mark.parametrize("turns", [0, 3])
def test_regret_is_the_turns_lost(turns):
    regret = solitaire_regret(Late(turns), DIE, episodes=5)
    assert regret.mean.value == regret.cards["die"].value == pytest.approx(turns)
    assert 0 <= regret.mean.low <= regret.mean.value < regret.mean.high
    assert (regret.episodes, regret.unfinished) == (5, 0)


def test_unfinished_episodes_are_counted_and_the_mean_is_over_the_cards():
    regret = solitaire_regret(Late(100), [DIE, PAIR], episodes=3)
    assert regret.unfinished == 6 and regret.cards["die"].value == pytest.approx(100)
    assert regret.mean.value == pytest.approx((100 + regret.cards["pair"].value) / 2)


def test_by_default_every_standard_card_is_played():
    regret = solitaire_regret("ppo", episodes=2)
    assert list(regret.cards) == [card.id for card in Deck.standard().sculptures]


@pytest.mark.parametrize(
    "agent", ["greedy", "master", f"{BOTS}/starter.py:Starter", f"{BOTS}/batched.py:Batched"]
)
def test_agents_of_the_whole_game_keep_to_solitaire_and_the_seed_settles_the_result(agent):
    first, again, other = (solitaire_regret(agent, "bench", episodes=8, seed=s) for s in (0, 0, 1))
    assert first == again != other
    assert first.unfinished == 0 and 0 < first.mean.value < 3


def test_a_search_with_a_users_networks_keeps_to_solitaire():
    regret = solitaire_regret(search_with(make("master"), budget=10), "anvil", episodes=8)
    assert regret.unfinished == 0 and regret.mean.value < 3


def test_a_built_in_agent_is_left_as_it_was():
    agent, game = make("random"), Game(2, 0)
    solitaire_regret(agent, DIE, episodes=2)
    assert "B" in {agent.seeded(seed).act(game).room for seed in range(30)}


def test_a_program_is_offered_only_solitaires_moves(tmp_path):
    (tmp_path / "bot.py").write_text(PROGRAM)
    agent = make(f'cmd:"{sys.executable}" "{tmp_path / "bot.py"}"')
    assert solitaire_regret(agent, DIE, episodes=3).mean.value == 0


@pytest.mark.parametrize("options", [{"observation": "float"}, {"move_features": True}])
def test_an_sb3_model_plays_as_in_its_env_whether_live_or_saved(options, tmp_path):
    env = SolitaireVecEnv(2, [PAIR], **options)
    policy = "MultiInputPolicy" if "move_features" in options else "MlpPolicy"
    model = MaskablePPO(
        policy, env, n_steps=2, batch_size=4, seed=0, policy_kwargs={"net_arch": [4]}
    )
    model.save(tmp_path / "model.zip")
    live = solitaire_regret(model, PAIR, episodes=2, seed=7)
    assert live == solitaire_regret(f"sb3:{tmp_path / 'model.zip'}", PAIR, episodes=2, seed=7)
    assert live.mean.value == pytest.approx(
        sum(lost_in_env(model, seed, options) for seed in row_seeds(7, 2).tolist()) / 2
    )


def lost_in_env(model, seed, options):
    env = gymnasium.make("cubist_env:Cubist-Solitaire-v0", cards=PAIR, **options).unwrapped
    (seen, info), lost = env.reset(seed=seed), 0
    while "turns" not in info:
        action, _ = model.predict(seen, deterministic=True, action_masks=env.action_masks())
        lost += env.action_costs()[action]
        seen, *_, info = env.step(action)
    return lost


def test_a_move_that_solitaire_lacks_is_an_error():
    class Elsewhere:
        def act(self, game):
            return f"build {game.to_dict()['tray'][0]} B 0,0"

    with pytest.raises(CubistError, match=r"cannot build 'bench': .* B 0,0: solitaire has only"):
        solitaire_regret(Elsewhere, "bench")
    with pytest.raises(CubistError, match="episodes must be a whole number from 2"):
        solitaire_regret("greedy", episodes=1)
