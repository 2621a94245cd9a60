"""`CubistText-v0`."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from positions import position

from cubist_agents import make
from cubist_agents.text import TextEnv, rules_text, table_text
from cubist_env import CubistError, Deck, Game, Move, Rules, States


def line_of(agent, game):
    return [*map(Move.parse, make(agent).plan_batch(States.of(game), [0])[0])]


def answer(line):
    return f"Let me see.\nTurn: {'; '.join(map(str, line))}"


def test_it_passes_gymnasiums_checks():
    check_env(gymnasium.make("cubist_env:CubistText-v0").unwrapped)


def test_only_the_first_observation_has_the_rules_and_they_are_the_games_own():
    deck, rules = Deck.generate(1), Rules(mirrors=True)
    env = gymnasium.make("cubist_env:CubistText-v0", players=3, deck=deck, rules=rules, seat=2)
    first, info = env.reset(seed=0)
    assert first == f"{rules_text(deck, rules, 3)}\n\n{table_text(env.unwrapped.game)}"
    assert info == {"seat": 2}
    assert env.step("Turn: end")[0] == table_text(env.unwrapped.game)


@pytest.mark.parametrize("reward", ["score", "win"])
def test_a_game_in_text_is_the_one_seat_envs_game_with_the_same_rewards(reward):
    given = {"players": 3, "opponents": "planner", "reward": reward}
    text, plain = TextEnv(**given), gymnasium.make("cubist_env:Cubist-v0", **given)
    text.reset(seed=4), plain.reset(seed=4)
    is_over, lines = False, 0
    while not is_over:
        line, lines = line_of("planner", text.game), lines + 1
        _, paid, is_over, _, info = text.step(answer(line))
        steps = [plain.step(int(move)) for move in line]
        assert paid == pytest.approx(sum(step[1] for step in steps), abs=1e-6)
        assert text.game.to_dict() == plain.unwrapped.game.to_dict()
    assert lines > 5 and info["share"] == steps[-1][4]["share"]
    with pytest.raises(CubistError, match="call reset"):
        text.step("Turn: end")


@pytest.mark.parametrize("reward", ["score", "judge"])
def test_an_illegal_line_gets_its_rule_and_more_tries_and_then_forfeits(reward):
    env = TextEnv(tries=2, reward=reward)
    env.reset(seed=0)
    for _ in range(2):  # a good line gives the tries back
        env.step("Turn: end")
        before = env.game.to_dict()
        shown, paid, is_over, _, info = env.step("Turn: complete A 0")
        assert (paid, is_over, env.game.to_dict()) == (0, False, before)
        assert "complete A 0" in info["illegal"] and info["illegal"] in shown
    _, paid, is_over, _, info = env.step("")
    assert (paid, is_over, info["share"]) == (-1, True, 0) and "must end" in info["forfeit"]


def test_the_judge_pays_nothing_for_its_own_line_and_charges_for_a_blunder():
    table = position(shown=["twins", "gate", "wave"])
    table["players"][0]["workrooms"]["A"] = {"0,0": [1, 1], "1,0": [2, 2]}
    env, game, paid = TextEnv(reward="judge", seat=0), Game.from_dict(table), []
    for line in (make("grandmaster").best_turns(game, 1)[0][0], ["abandon A", "end"]):
        env.reset(seed=0, options={"position": game})
        paid.append(env.step(answer(line))[1])
    assert paid[0] == 0 and -0.6 < paid[1] < -0.05


def test_a_game_is_cut_off_at_the_limit_on_rounds():
    env = TextEnv(max_rounds=3, seat=0)
    env.reset(seed=0)
    assert [env.step("Turn: end")[3] for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"tries": 0}, "tries"),
        ({"judge": "master"}, 'only for reward="judge"'),
        ({"reward": "judged"}, "judge"),
        ({"players": 5}, "players"),
        ({"observation": "planes"}, "observation"),
    ],
)
def test_a_wrong_option_is_refused(given, cause):
    with pytest.raises(CubistError, match=cause):
        TextEnv(**given)
