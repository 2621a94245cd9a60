"""What users store, and how each thing plays on once it is opened. Public names only."""

import gymnasium
from seeded_play import TABLES, Digests, describe, pick, play, table

from cubist_agents import make
from cubist_agents.arena import tournament
from cubist_env import Game, Rules


def game_plays_on(game):
    return {
        "position": game.to_dict(),
        "rules": [game.to_dict()["rules"][name] for name in ("neighbours", "mirrors")],
        "key": game.key().hex(),
        "history": describe(game.record()),
        "next copy": describe(play(game.copy(), "greedy").record()),
        "played on": describe(play(game).record()),
    }


def record_plays_on(record):
    return {
        "names": list(record.names),
        "notes": record.notes,
        "history": describe(record),
        "played on": describe(play(record.replay().copy(seed=1)).record()),
    }


def moves_read(moves):
    return [
        f"{int(move)} {move}: {move.kind} {move.value} {move.room} {move.cell} {move.slot}"
        for move in moves
    ]


def deck_plays(deck):
    return {"label": deck.label, "played": describe(play(Game(3, 1, deck=deck)).record())}


def step_aec(env, steps):
    """Step until the game is over, or so many times."""
    seen = Digests()
    for number, agent in enumerate(env.agent_iter(steps)):
        observation, reward, terminated, truncated, _ = env.last()
        if truncated:  # 0.1 wrongly gave the mover no features here
            observation.pop("move_features", None)
        seen.add(observation=observation, reward=float(reward), agent=list(agent.encode()))
        seen.add(terminated=terminated, truncated=truncated)
        stopped = terminated or truncated
        env.step(None if stopped else int(pick(observation["action_mask"], number)[0]))
    return seen.summary() | {"game": describe(env.unwrapped.game.record())}


def aec_plays_on(env):
    """The rest of its game, and the next one of its series."""
    rest = step_aec(env, 1000)
    env.reset()
    return {"rest": rest, "next": step_aec(env, 30)}


def aec_starts(env):
    env.reset(seed=3)
    return step_aec(env, 1000)


#: Each pickle's name, and how to play on from it.
PICKLES = {
    "game": game_plays_on,
    "record": record_plays_on,
    "moves": moves_read,
    "deck": deck_plays,
    "aec-env": aec_plays_on,
    "raw-aec-env": aec_plays_on,
    "aec-env-before-reset": aec_starts,
}


def agent_plays(name):
    """The start of a game. It is short, since a barely trained network's choices are close."""
    players, options = table(next(iter(TABLES)))
    game, agent = Game(players, 1, **options), make(name)
    while game.turn < 4:
        game.play(agent.act(game))
    return describe(game.record())


def model_judges(model):
    """An SB3 model's value and its best move's probability, along the start of a game."""
    env, found = gymnasium.make("Cubist-v0", move_features=True), []
    observation, info = env.reset(seed=1)
    for number in range(8):
        seen, mask = model.policy.obs_to_tensor(observation)[0], info["action_mask"] != 0
        odds = model.policy.get_distribution(seen, mask).distribution.probs
        found.append([model.policy.predict_values(seen).item(), odds.max().item()])
        observation, _, _, _, info = env.step(int(pick(mask, number)[0]))
    return found


def play_tournament(out, **options):
    agents = ["greedy", "ppo", "planner,budget=40"]
    return tournament(agents, games=80, seed=3, rules=Rules(mirrors=True), out=out, **options)
