"""`CubistText-v0`: the one-seat env, with text for its observations and its actions."""

from typing import Annotated, Any, TypedDict, Unpack

import gymnasium
import numpy as np

from cubist_env import CubistError, Game, IllegalMove, Move
from cubist_env.checks import whole_number
from cubist_env.declared import Option, choice, options_of, part, settle, whole
from cubist_env.envs.options import (
    METADATA,
    MaxRounds,
    RenderMode,
    redeclared,
    render,
    reset_options,
)
from cubist_env.game import game_in
from cubist_env.packed import ONLY_ROW, Decks, Players, require_rows
from cubist_env.rules.options import Rules
from cubist_env.rules.scoring import POINT_REWARD

from ..judges import Judge, as_judge
from ..play.luck import line_worth
from ..play.options import JudgeOptions
from ..players.guided.search import line_keys
from ..players.lines import as_lines
from ..prompts import MAX_ANSWER, read_turn, rules_text, table_text, try_again
from ..solo.games import SoloGames, SoloOptions
from ..solo.opponents import Opponents


class _GameOptions(TypedDict, total=False):
    deck: Annotated[Decks, redeclared("deck", None, help="A `Deck`, a file or a shipped name.")]
    rules: Annotated[Rules | None, options_of(SoloOptions)["rules"]]
    seat: Annotated[int | None, options_of(SoloOptions)["seat"]]
    max_rounds: MaxRounds
    render_mode: RenderMode


class TextOptions(_GameOptions, JudgeOptions, total=False):
    reward: Annotated[
        str,
        Option(
            "score",
            choice(*POINT_REWARD, "judge"),
            'As in `Cubist-v0`, or `"judge"` for minus the chance that each line gave away.',
        ),
    ]
    tries: Annotated[int, Option(3, whole(1, 100), "Answers for one line, before a forfeit.")]


class _AnyText(gymnasium.spaces.Text):
    """A model, and the names of a user's cards, may use any character."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class TextEnv(gymnasium.Env[str, str]):
    """One seat of Cubist, in text. The first observation has the rules, and each shows the table.

    An action is any reasoning, and then a line such as `Turn: build 4 A 0,0; end 2`.

    Args:
        players: The number of seats.
        opponents: Who takes the others, as in `Cubist-v0`.
    """

    metadata = METADATA
    _game: Game  # from the first reset

    def __init__(
        self, players: Players = 2, opponents: Opponents = "greedy", **given: Unpack[TextOptions]
    ) -> None:
        options = settle(TextOptions, given)
        is_judged, self._tries, self._tried = options["reward"] == "judge", options["tries"], 0
        if options["judge"] is not None and not is_judged:
            raise CubistError('a judge is only for reward="judge"')
        self._judge = as_judge(options["judge"]) if is_judged else None
        reward, usual = "win" if is_judged else options["reward"], part(_GameOptions, options)
        self._games = SoloGames(1, players, opponents, reward=reward, on_illegal="forfeit", **usual)
        require_rows(1, players, options["deck"])
        self.render_mode = options["render_mode"]
        self.observation_space = _AnyText(MAX_ANSWER)
        self.action_space = _AnyText(200, min_length=0)

    @property
    def game(self) -> Game:
        """A copy of the game in play, with rolls and draws of its own."""
        return self._games.tables.shown_game(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Start a game, as `Cubist-v0` does. The info has the learner's `seat`."""
        seed = None if seed is None else whole_number("seed", seed, 0)
        (position,) = reset_options(options, "position")
        super().reset(seed=seed)
        self._games.reset(None if seed is None else [seed], position)
        table, info = self._show()
        game = self._game
        if self._judge:
            self._judge.check(game)
        return f"{rules_text(game.deck, game.rules, game.players)}\n\n{table}", info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Play an answer's line, and any turns of the bots that follow.

        Returns:
            The observation, reward, termination, truncation and info. An answer that cannot be
            played gets the reason, which is also the info's `illegal`, and no reward. The last try
            forfeits the game, for -1. At the end the info has the `share` of the win.
        """
        games, game = self._games, vars(self).get("_game")
        if game is None or games.stopped[0]:
            raise CubistError("no game is in play: call reset() before step()")
        try:
            line, fault = read_turn(game, action), {}
        except IllegalMove as error:
            self._tried += 1
            if self._tried < self._tries:
                text, info = f"{try_again(error)}\n\n{table_text(game)}", {"illegal": str(error)}
                return text, 0.0, False, False, info | {"seat": game.current_player}
            line, fault = [], {"illegal": str(error), "forfeit": str(error)}
        cost = _cost(game, line, self._judge) if self._judge and line else None
        if line[1:]:
            games.runner.follow(ONLY_ROW, *as_lines([line[:-1]]))
        rewards, terminated, truncated = games.step(np.array([int(line[-1]) if line else -1]))
        table, info = self._show()
        if games.stopped[0]:
            info |= games.endings(ONLY_ROW)[0] | fault
        reward = float(rewards[0]) if cost is None else -cost
        return table, reward, bool(terminated[0]), bool(truncated[0]), info

    def _show(self) -> tuple[str, dict[str, Any]]:
        self._game, self._tried, seat = game_in(self._games.tables, 0), 0, int(self._games.seats[0])
        if self.render_mode == "human":
            self.render()
        return table_text(self._game, seat), {"seat": seat}

    def render(self) -> Any:
        """The table, as `render_mode` asks."""
        return render(self.game, self.render_mode)

    def close(self) -> None:
        """End the processes of any opponents that are programs."""
        self._games.close()


def _cost(game: Game, line: list[Move], judge: Judge) -> float:
    best = judge.best_turns(game, 1)[0][0]
    if len(set(line_keys(game, [best, line]))) == 1:
        return 0.0
    change = line_worth(game, best, judge.full_values) - line_worth(game, line, judge.full_values)
    return max(float(change[game.current_player]), 0.0)
