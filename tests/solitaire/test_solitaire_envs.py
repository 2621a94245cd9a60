"""The solitaire envs, and their costs against what the engine's own dice bring."""

import pickle
import re
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from positions import any_allowed

from cubist_agents import solve
from cubist_agents.learning import SolitaireVecEnv
from cubist_env import CubistError, Deck, Game, IllegalMove, Move, Rules
from cubist_env.formats.decks import Sculpture

ID = "cubist_env:Cubist-Solitaire-v0"
MOVES = [Move.parse(action) for action in range(672)]
END, ABANDON = int(Move.parse("end")), int(Move.parse("abandon A"))
ENDS_TURN = np.array([move.kind in ("end", "complete") for move in MOVES])
OURS = np.array([bool(re.match(r"end|(build .|abandon|complete) A", str(move))) for move in MOVES])


def first_episodes(envs, choose):
    """Each row's return, and the sum of its moves' costs."""
    envs.reset(seed=0)
    playing, (returns, lost) = np.ones(envs.num_envs, bool), np.zeros((2, envs.num_envs))
    while playing.any():
        costs = envs.action_costs()
        actions = choose(costs, envs.action_masks())
        lost[playing] += costs[playing, actions[playing]]
        _, rewards, terminated, truncated, _ = envs.step(actions)
        assert not truncated[playing].any()
        returns[playing] += rewards[playing]
        playing &= ~terminated
    return returns, lost


def best(costs, masks):
    return np.where(masks, costs, np.inf).argmin(axis=1)


def is_near(samples, mean):
    return abs(samples.mean() - mean) < 3.5 * samples.std() / np.sqrt(len(samples))


@pytest.mark.parametrize("options", [{}, {"move_features": True, "observation": "planes"}])
def test_gymnasiums_checker_passes(options):
    env = gymnasium.make(ID, cards=["bench", "gate"], **options).unwrapped
    assert env.observation_space == gymnasium.make("Cubist-v0", **options).observation_space
    check_env(env, skip_render_check=True)


@pytest.mark.parametrize(
    ("card", "rules"),
    [
        ("bench", None),
        ("plinth", Rules(neighbours="any")),
        (Sculpture("hook", ((3, 1), (0, 1)), 1), Rules(mirrors=True)),
    ],
)
def test_the_moves_that_cost_nothing_take_the_solvers_turns_in_the_engine(card, rules):
    returns, lost = first_episodes(
        gymnasium.make_vec(ID, 1000, cards=[card], rules=rules, reward="turns"), best
    )
    assert not lost.any()
    assert is_near(-returns, solve(card, rules).turns)


def test_the_costs_of_a_careless_player_add_up_to_the_turns_that_it_loses():
    dice = np.random.default_rng(0)

    def careless(costs, masks):
        slips = dice.random(len(masks)) < 0.2
        return np.where(slips, any_allowed(masks, dice), best(costs, masks))

    envs = gymnasium.make_vec(ID, 500, cards="anvil", mask="legal", reward="turns")
    returns, lost = first_episodes(envs, careless)
    assert lost.mean() > 1
    assert is_near(-returns - lost, solve("anvil").turns)


def test_the_masks_are_the_games_but_the_sensible_one_never_hides_the_best_move():
    envs, dice, rescued = gymnasium.make_vec(ID, 100), np.random.default_rng(0), 0
    envs.reset(seed=0)
    for _ in range(60):
        costs, masks, plain = envs.action_costs(), envs.action_masks(), envs.states[:]
        live = masks.any(axis=1)
        assert (np.isfinite(costs) == plain.action_mask() & OURS & live[:, None]).all()
        theirs = plain.action_mask("sensible") & OURS & live[:, None]
        assert (masks >= theirs).all() and set((masks > theirs).nonzero()[1]) <= {ABANDON}
        assert ((costs == 0) & masks).any(axis=1)[live].all()
        rescued += (~((costs == 0) & theirs).any(axis=1) & live).sum()
        slips = dice.random(100) < 0.15
        envs.step(np.where(slips, any_allowed(np.isfinite(costs), dice), best(costs, masks)))
    assert rescued  # the game's own mask would have hidden it


def test_each_turn_pays_minus_one_and_the_table_is_a_true_position():
    env, paid = gymnasium.make(ID, cards=["gate"], reward="turns"), []
    observation, info = env.reset(seed=3)
    while "turns" not in info:
        game = env.unwrapped.game
        copy = Game.from_dict(game.to_dict(), deck=game.deck)
        assert (observation == copy.observe()).all()
        assert list(map(int, game.legal_moves("sensible"))) == [*info["action_mask"].nonzero()[0]]
        action = env.unwrapped.action_costs().argmin()
        observation, reward, terminated, truncated, info = env.step(action)
        assert reward == -int(ENDS_TURN[action])
        paid.append(reward)
    assert terminated and not truncated and MOVES[action].kind == "complete"
    assert (info["card"], info["turns"]) == ("gate", -sum(paid))
    assert np.isinf(env.unwrapped.action_costs()).all()


def test_an_episode_is_truncated_after_a_hundred_turns_with_features_to_bootstrap_from():
    env = gymnasium.make(ID, cards="bench", move_features=True, reward="turns")
    env.reset(seed=0)
    steps = [env.step(END) for _ in range(100)]
    assert [step[1:4] for step in steps] == [(-1, False, False)] * 99 + [(-1, False, True)]
    assert steps[-1][4]["turns"] == 100 and steps[-1][0]["move_features"].any()


def test_a_workroom_that_uses_up_the_supply_is_priced_and_must_be_abandoned():
    env = gymnasium.make(ID, cards="bench", mask="legal").unwrapped
    env.reset(seed=0)
    while env.game.to_dict()["rolled"]:
        moves = env.game.legal_moves()
        builds = [move for move in moves if move.kind == "build"]
        env.step(builds[0] if builds else [move for move in moves if move.kind == "end"][-1])
    costs = env.action_costs()
    assert costs[ABANDON] == 0 and np.isinf(costs[ENDS_TURN]).all()
    env.step(ABANDON)
    assert env.game.to_dict()["rolled"]


@pytest.mark.parametrize("move", ["build {} B 0,0", "abandon A", "bid {} 0", 672])
def test_a_forfeit_costs_every_turn_that_is_left_or_is_refused(move):
    lenient, strict = (
        gymnasium.make(ID, on_illegal=each, reward="turns") for each in ("forfeit", "raise")
    )
    for env in (lenient, strict):
        env.reset(seed=0), env.step(END)
    tray = strict.unwrapped.game.to_dict()["tray"]
    move = move.format(tray[0]) if isinstance(move, str) else move
    _, reward, terminated, _, info = lenient.step(move)
    assert (reward, terminated, info["turns"]) == (-99, True, 100)
    with pytest.raises(IllegalMove) as refusal:
        strict.step(move)
    assert str(refusal.value) == info["forfeit"]
    assert ("solitaire has only" in info["forfeit"]) == (" B " in str(move) or "bid" in str(move))
    assert strict.unwrapped.game.to_dict()["tray"] == tray


def test_each_episode_draws_one_of_the_cards_of_the_given_deck():
    deck = Deck.generate(1)
    cards = deck.sculptures[:3]
    envs = gymnasium.make_vec(
        ID, 1, cards=[card.id for card in cards], deck=deck, max_episode_steps=1
    )
    envs.reset(seed=0)
    drawn = []
    for _ in range(150):
        drawn.append(envs.states.game(0).deck.sculptures[0].shape)
        envs.step([END]), envs.step([END])
    assert [30 < drawn.count(card.shape) < 70 for card in cards] == [True] * 3


@pytest.mark.parametrize("mask", ["legal", "sensible"])
def test_the_three_forms_play_alike_and_show_the_games_features_of_the_unmasked_moves(mask):
    options = {"cards": ["bench", "twins"], "move_features": True, "mask": mask}
    native, sync = (gymnasium.make_vec(ID, 4, mode, **options) for mode in (None, "sync"))
    sb3 = SolitaireVecEnv(4, **options | {"move_features": "packed"})
    sb3.seed(5)
    seen, theirs, packed = native.reset(seed=5)[0], sync.reset(seed=5)[0], sb3.reset()
    has_ended = False
    for _ in range(25):
        masks, costs = native.action_masks(), native.action_costs()
        assert all((seen[part] == theirs[part]).all() for part in seen)
        assert (costs == sync.call("action_costs")).all()
        rows, actions, features = native.states[:].move_features("legal")
        in_use = seen["move_features"][seen["move_features"][:, :, 0] != 0]
        assert np.array_equal(in_use, features[masks[rows, actions]])
        if not has_ended:  # SB3 deals anew a step sooner
            assert np.array_equal(packed["move_features"], in_use)
            assert (sb3.env_method("action_costs") == costs).all()
            packed, _, dones, infos = sb3.step(best(costs, masks))
            has_ended = dones.any()
        seen, theirs = (each.step(best(costs, masks))[0] for each in (native, sync))
    ending = infos[dones.argmax()]
    assert ending["episode"]["r"] == pytest.approx(1.01 - ending["turns"] / 100)
    assert not ending["TimeLimit.truncated"]


def rewards_of(seed, stalls):
    """The best play, after so many turns in which it builds and abandons, or only waits."""
    env, rewards = gymnasium.make(ID, cards="bench", mask="legal").unwrapped, []
    env.reset(seed=seed)
    for stall in stalls:
        moves = [f"build {env.game.to_dict()['tray'][0]} A 0,0", ABANDON] * stall
        rewards += [env.step(move)[1] for move in [*moves, END]]
    info = {}
    while "turns" not in info:
        _, reward, _, _, info = env.step(env.action_costs().argmin())
        rewards.append(reward)
    return np.array(rewards), info["turns"]


@pytest.mark.parametrize("discount", [0.5, 0.99])
def test_a_discount_never_pays_for_stalling(discount):
    (direct, turns), (stalled, same) = (rewards_of(1, [stall] * 3) for stall in (False, True))
    assert turns == same and direct.sum() == stalled.sum() == pytest.approx(1.01 - turns / 100)
    worth = [each @ discount ** np.arange(len(each)) for each in (direct, stalled)]
    assert worth[0] > worth[1] > 0


def test_a_vector_envs_infos_are_numbers_and_a_forfeit_pays_nothing():
    envs = gymnasium.make_vec(ID, 8, cards=["gate", "bench", "gate"])
    observations, _ = envs.reset(seed=0)
    shapes = [envs.states.game(row).deck.sculptures[0].shape for row in range(8)]
    _, rewards, _, _, infos = envs.step([ABANDON] * 8)
    assert observations.dtype == np.float32 and not rewards.any()
    assert all(part.dtype.kind in "biuf" for part in infos.values())
    assert (infos["card"] == 1).tolist() == [shape == BENCH.shape for shape in shapes]


def test_a_learner_that_ignores_the_mask_is_stopped():
    envs = SolitaireVecEnv(1)
    envs.reset()
    with pytest.raises(IllegalMove, match="MaskablePPO"):
        for _ in range(100):
            envs.step(np.array([ABANDON]))


def test_a_pickled_env_goes_on_alike():
    env = gymnasium.make(ID).unwrapped
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    assert (env.step(END)[0] == twin.step(END)[0]).all()
    assert (env.action_costs() == twin.action_costs()).all()


BENCH = next(card for card in Deck.standard().sculptures if card.id == "bench")


@pytest.mark.parametrize(
    ("cards", "message"),
    [
        ([], "cards is empty"),
        (["bench", "gates"], "no sculpture 'gates'; did you mean 'gate'"),
        (7, "a card is a Sculpture or the id of one"),
        ([replace(BENCH, shape=["442"])], "only cards of up to 9"),
        (["bench", replace(BENCH, shape=["2"])], "two different cards have the id 'bench'"),
    ],
)
def test_bad_cards_are_refused(cards, message):
    with pytest.raises(CubistError, match=message):
        gymnasium.make(ID, cards=cards)


def test_what_solitaire_lacks_is_refused():
    envs = gymnasium.make_vec(ID, 2, cards="bench")
    with pytest.raises(CubistError, match="call reset"):
        envs.action_costs()
    with pytest.raises(CubistError, match="takes no position"):
        envs.reset(options={"position": Game(2, 0)})
    with pytest.raises(CubistError, match="no opponents"):
        envs.set_opponents("greedy")
