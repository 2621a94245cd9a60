"""The PettingZoo AEC env. It makes the checks of PettingZoo's wrappers itself, far faster."""

# ruff: noqa: SLF001 (a view is a kind of Game, and shares its insides)

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NoReturn, Unpack

import numpy as np
from gymnasium import spaces
from numpy import empty, int8
from pettingzoo import AECEnv

from ..checks import CubistError, IllegalMove, quote
from ..declared import settle
from ..encoding.observation import FORMS, OBSERVATION
from ..formats.notation import name_outcome
from ..game import Game, MoveLike, Record, history_of, refusal
from ..packed import OFFSETS, ONLY_ROW, packed
from ..rules.actions import ACTIONS
from ..rules.scoring import forfeit_payoff
from ..rules.state import NONE, STATE
from ..rules.transitions import ROLL, SCULPTURE, apply_outcome, number_roll, try_move
from .options import METADATA, AECOptions, Options, read_action, render, reset_options
from .stepping import CUT_OFF, OVER, REFUSED, SCORED, step_game
from .tables import Tables

_SIZE, _INT8 = OBSERVATION.size, np.dtype(int8)

# Parts of a state's bytes.
_AFTER_SEED = slice(8, None)
_TABLE = slice(_AFTER_SEED.start, OFFSETS["seats"])  # it shows all that luck brings


class CubistAEC(AECEnv):
    """Cubist for agents `player_0`, `player_1` and so on. One moves several times in a row.

    Args:
        players: The table size, from 2 to 4.
    """

    metadata = METADATA | {"name": "cubist_v0", "is_parallelizable": False}

    def __init__(self, players: int = 2, **given: Unpack[AECOptions]) -> None:
        super().__init__()
        settled = settle(AECOptions, given)
        self._options = options = Options(settled)
        self._tables = Tables(1, [players], [settled["deck"]], settled["rules"], options.rounds)
        self.render_mode = settled["render_mode"]
        self.possible_agents = [f"player_{seat}" for seat in range(self._tables.seats)]
        self.action_spaces = {agent: spaces.Discrete(ACTIONS) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                options.spaces() | {"action_mask": spaces.Box(0, 1, (ACTIONS,), int8)}
            )
            for agent in self.possible_agents
        }
        self._game: Game | None = None
        self._view: GameView | None = None  # made once `game` is asked for
        self._live = False  # whether the game is in play
        self._ready: Any = None  # what the mover sees, made by `step` and handed out once

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """A dict of `observation`, `action_mask` and, if they are asked for, `move_features`."""
        self._seat_of(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """The 672 actions."""
        self._seat_of(agent)
        return self.action_spaces[agent]

    def _seat_of(self, agent: str) -> int:
        if not isinstance(agent, str) or agent not in self.possible_agents:
            raise CubistError(f"{quote(agent)} is not one of {', '.join(self.possible_agents)}")
        return self.possible_agents.index(agent)

    @property
    def game(self) -> Game:
        """The game in play, for reading. It follows each `step`, and holds no luck to come.

        A copy of it, however it is made, is an ordinary `Game` with luck of its own.
        """
        if self._view is None:
            self._view = GameView(self._played())
        return self._view

    def _played(self) -> Game:
        if self._game is None:
            raise CubistError("call reset() first")
        return self._game

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: Settles the luck of this game and of those after it. None goes on to the next.
            options: `"position"` is where to start instead of a deal: a `Game`, its `to_dict()`,
                a position file or a `States` of one row.
        """
        (position,) = reset_options(options, "position")
        self._tables.reset(None if seed is None else [seed], position)
        self._game, self._view = self._tables.game(0), None
        self._reach_into_game()
        self._live, self._ready, self._paid = True, None, False
        self._moves_made = 0
        self._standings = self._current_standings()
        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[self._game.current_player]
        self._skip_agent_selection = None
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        if self.render_mode == "human":
            self.render()

    def _reach_into_game(self) -> None:
        """`step` works on the game's own parts, and has no time to look them up."""
        rows = packed(self._played())
        self._parts = rows.states, rows.variants.cards, history_of(self._played())
        self._plain = self._options.observation == "int8" and not self._options.move_features

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_parts": None, "_view": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self.__dict__ = saved | {"_view": None}
        if self._game is not None:
            self._reach_into_game()

    def _current_standings(self) -> Any:
        return packed(self._played()).standings(ONLY_ROW, self._options.per_point)[0]

    def step(self, action: Any) -> None:
        """Play a move for `agent_selection`.

        Args:
            action: A `Move`, its notation, or anything that holds one whole number. Once the game
                has ended, each agent steps None.
        """
        if not self._live:
            return self._step_after_the_end(action)
        states, decks, history = self._parts
        is_number = type(action) is int and 0 <= action < ACTIONS
        try:
            number = action if is_number else read_action(action)
        except IllegalMove as error:
            return self._refuse(error)
        seen, mask = empty(_SIZE, _INT8), empty(ACTIONS, _INT8)
        status = step_game(states, decks, number, self._options.sensible, seen, mask)
        if status == REFUSED:
            return self._refuse(refusal(self._played(), number))
        history.append(number)
        if self._view is not None:
            self._view._follow(number, states.data.cast("B"))
        self._moves_made += 1
        self._ready = {"observation": seen, "action_mask": mask}
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.agent_selection = self.possible_agents[status & 3]
        if status >= SCORED or self._paid:
            before, self._standings = self._standings, self._current_standings()
            self._pay((self._standings - before).tolist())
            if status & (OVER | CUT_OFF):
                self._stop(self.terminations if status & OVER else self.truncations)
        if self.render_mode == "human":
            self.render()

    def _pay(self, rewards: list[float]) -> None:
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()
        self._paid = any(rewards)  # then the next step has rewards to clear

    def _stop(self, flags: dict[str, bool]) -> None:
        flags.update(dict.fromkeys(self.agents, True))
        self._live, self._ready = False, None

    def _refuse(self, error: IllegalMove) -> None:
        if not self._options.forfeit:
            raise error
        self._options.note_forfeits()
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._pay(forfeit_payoff(len(self.agents), self._played().current_player))
        self.infos[self.agent_selection] = {"forfeit": str(error)}
        self._stop(self.terminations)

    def _step_after_the_end(self, action: Any) -> None:
        if self._game is None or not self.agents:
            raise CubistError("no game is in play: call reset() before step()")
        if action is not None:
            raise IllegalMove(
                f"the game has ended, so the only action is None, not {quote(action)}"
            )
        self._was_dead_step(action)

    def observe(self, agent: str) -> dict[str, Any]:
        """What an agent, such as `"player_0"`, sees. Its mask and features are zeros out of turn.

        After a truncation every mask is empty, but the seat that was to move has its features.
        """
        view = self._ready
        if view is not None and agent == self.agent_selection:
            self._ready = None
        else:
            seen = self._played().observe(self._seat_of(agent))
            mask = packed(self._played()).masks(ONLY_ROW, self._options.sensible)[0]
            mask *= self._live and agent == self.agent_selection
            view = {"observation": seen, "action_mask": mask}
        if self._plain:
            return view
        options, game = self._options, self._played()
        if options.observation in FORMS:
            view["observation"] = options.formed(OBSERVATION, view["observation"])
        else:
            view["observation"] = game.observe(self._seat_of(agent), options.observation)
        if options.move_features:
            view["move_features"] = options.features(packed(game), ONLY_ROW)["move_features"][0]
            has_moves = self._live or any(self.truncations.values())
            if not (has_moves and agent == self.possible_agents[game.current_player]):
                view["move_features"].fill(0)
        return view

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The observation (or None), reward, termination, truncation and info of the agent due."""
        if self._game is None:
            raise CubistError("call reset() before last()")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Each agent whose step is due, until the game has ended and all have stepped None."""
        if self._game is None:
            raise CubistError("call reset() before agent_iter()")
        if not isinstance(max_iter, Real):
            raise CubistError(f"max_iter must be a number, not {quote(max_iter)}")
        return self._agents_in_order(max_iter)

    def _agents_in_order(self, max_iter: int) -> Iterator[str]:
        while self.agents and max_iter > 0:
            max_iter -= 1
            game, moves = self._game, self._moves_made
            yield self.agent_selection
            if self._live and moves == self._moves_made and game is self._game and max_iter:
                raise CubistError("call step() or reset() in a loop over agent_iter()")

    def render(self) -> Any:
        """The table, as `render_mode` asks."""
        return render(self._played(), self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""


class GameView(Game):
    """All that has happened in an env's game, with another seed. A copy is an ordinary `Game`."""

    def __init__(self, game: Game) -> None:
        self._begin(game.copy()._states, game._packed.variants)
        self._first = self._first[: _AFTER_SEED.start] + game._first[_AFTER_SEED]
        self._states[0, _AFTER_SEED] = game._states[0, _AFTER_SEED]
        if game._history:
            self._history = [(int(move), luck) for move, luck in game.record().moves]
        self._shown = self._states[0].data
        # Naming a move's luck would slow the env's step, so it waits until a record needs it.
        self._unread: list[tuple[int, bytes]] = []
        self._read_up_to = self._states.copy()

    def _follow(self, action: int, after: memoryview) -> None:
        """Take in the env's move, and the state that it led to."""
        self._shown[_AFTER_SEED] = after[_AFTER_SEED]
        self._unread.append((action, after[_TABLE].tobytes()))

    def _read_luck(self) -> None:
        """Bring the history up to date, with each roll and draw as the next position shows it."""
        states = self._read_up_to
        for action, shown in self._unread:
            after = np.zeros(1, STATE)
            after.view(np.uint8)[_TABLE] = np.frombuffer(shown, np.uint8)
            (chance, _), luck = try_move(states, self._decks, action), []
            while chance:
                outcome = _outcome(chance, states.view(STATE)[0, 0], after[0])
                luck.append(name_outcome(self._deck, chance, outcome))
                chance, _ = apply_outcome(states, self._decks, chance, outcome)
            self._history.append((action, tuple(luck)))
        self._unread.clear()

    def play(self, move: MoveLike, given: Sequence[Any] = ()) -> NoReturn:
        raise CubistError("env.game is only for reading: use env.step(), or play on a copy()")

    def record(
        self, names: Sequence[str] | None = None, notes: dict[str, Any] | None = None
    ) -> Record:
        self._read_luck()
        record = super().record(names, notes)
        if not self.is_over and self.turn >= self._packed.fields["last_turn"][0]:
            return replace(record, notes={**record.notes, "cut_off": True})
        return record

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        self._read_luck()
        twin = self.copy()
        twin._states[0, _AFTER_SEED] = self._states[0, _AFTER_SEED]
        twin._first = twin._first[: _AFTER_SEED.start] + self._first[_AFTER_SEED]
        twin._history = self._history.copy()
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.deepcopy, (copy.deepcopy(self),)


def _outcome(chance: int, before: Any, after: Any) -> int:
    """What the chance that is due in one state must have brought, to give a later one."""
    if chance == ROLL:
        return number_roll(np.repeat(range(len(after["tray"])), after["tray"] - before["tray"]))
    was, now = (
        state["sculptures"] if chance == SCULPTURE else state["artists"]["card"]
        for state in (before, after)
    )
    return int(now[was == NONE][0])
