"""What `cubist_v0` means: its action numbers, its encodings, and the game that a seed gives."""

import hashlib
import json

import pytest

from cubist_agents import make
from cubist_env import Deck, Move, cubist_v0
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.encoding.observation import OBSERVATION

PLAYTHROUGHS = {
    "random": ("random", {"players": 2, "max_rounds": 15}),
    "planner-2": ("planner", {"players": 2, "reward": "score"}),
    "planner-3": ("planner", {"players": 3, "deck": "balanced", "mask": "sensible"}),
    "stronger-planner-4": (
        "stronger-planner",
        {
            "players": 4,
            "deck": Deck.generate(1, shapes="all"),
            "neighbours": "any",
            "mirrors": True,
        },
    ),
}
SPELLED_OUT = 9  # the turn whose first observation is shown in full


def test_the_action_numbers_are_as_released(frozen):
    actions = range(cubist_v0.env().action_space("player_0").n)
    frozen("actions.txt", (f"{action} {Move.parse(action)}" for action in actions))


def test_the_layouts_of_the_observation_and_the_move_features_are_as_released(frozen):
    def layout(title, fields):
        yield title
        for field in fields.fields:
            start = fields.entries(field.name).min()
            yield f"{start:>5} {field.name} {list(field.shape)}, {field.low} to {field.high}"

    observation = layout(f"observation: {OBSERVATION.size}", OBSERVATION)
    frozen("layouts.txt", [*observation, *layout(f"moves: {MAX_MOVES} x {MOVE.size}", MOVE)])


def spelled_out(view):
    for title, encoded in (("sees", view["observation"]), ("move 0", view["move_features"][0])):
        for name, numbers in cubist_v0.split(encoded).items():
            if numbers.any():
                yield f"    {title} {name}: {' '.join(map(str, numbers.ravel()))}"


def playthrough(name, options):
    """A line for each turn. Its digest covers every observation, mask and move feature of it."""
    rest = dict(options)
    rules = {name: rest.pop(name) for name in ("neighbours", "mirrors") if name in rest}
    env = cubist_v0.env(move_features=True, rules=rules, **rest)
    env.reset(seed=1)
    game, agents = env.game, [make(name, seed) for seed in range(env.game.players)]
    yield f"{name} in every seat, seed 1, {options}"
    yield f"start: {json.dumps(game.to_dict())}"
    while not (game.is_over or any(env.truncations.values())):
        turn, seat, told, digest = game.turn, game.current_player, [], hashlib.sha256()
        if turn == SPELLED_OUT:
            yield from spelled_out(env.observe(env.agent_selection))
        while game.turn == turn and not game.is_over:
            view = env.observe(env.agent_selection)
            digest.update(b"".join(view[key].tobytes() for key in sorted(view)))
            env.step(move := agents[seat].act(game))
            paid = [round(reward, 3) + 0 for reward in env.rewards.values()]
            told.append(f"{move} (pays {paid})" if any(paid) else str(move))
        # The luck of a turn is that of its own moves: their draws, and the next player's roll.
        luck = [outcomes for _, outcomes in game.record().moves[-len(told) :]]
        brought = json.dumps([outcome for outcomes in luck for outcome in outcomes])
        yield f"{digest.hexdigest()[:6]} turn {turn}, seat {seat}: {'; '.join(told)} -> {brought}"
    yield f"scores {game.scores}, winners {game.winners}"
    yield f"end: {json.dumps(game.to_dict())}"


@pytest.mark.parametrize("title", PLAYTHROUGHS)
def test_a_seed_gives_the_game_that_it_gave_at_release(title, frozen):
    frozen(f"playthrough-{title}.txt", playthrough(*PLAYTHROUGHS[title]))
