"""A judge that takes over some kinds of decision from a player, to show what they are worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Tables
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Ints
from cubist_env.states import states_in

from ..decisions import Chosen, differences
from ..judges import Judge
from ..players.agent import HasLines
from ..players.lines import after_lines, joined_lines, rounds_of
from .runner import Runner


@dataclass(frozen=True)
class Takeover:
    judge: Judge
    kinds: tuple[tuple[str, range], ...]  # each with its rounds


class TakenOver(Runner):
    """Wherever the judge's line differs from a seat's in one of the kinds, it is played instead."""

    def __init__(
        self, takeover: Takeover, seats: Ints, tables: Tables, players: Sequence[HasLines]
    ) -> None:
        super().__init__(tables, players)
        self._takeover, self._seats = takeover, seats

    def ask(self, place: int, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        lines, lengths = self.whole_lines(place, games, seeds)
        kinds = [
            {kind for kind, rounds in self._takeover.kinds if number in rounds}
            for number in rounds_of(self.tables, games).tolist()
        ]
        is_its = self.tables.fields["current"][games] == self._seats[games]
        if not len(due := np.flatnonzero(is_its & (lengths > 0) & list(map(bool, kinds)))):
            return lines, lengths
        advised = self._takeover.judge.lines(self.tables, games[due], seeds[due])
        yours, better = (
            self._chosen(games[due], *x) for x in ((lines[due], lengths[due]), advised)
        )
        is_taken = [
            one != other and not kinds[index].isdisjoint(differences(one, other))
            for index, one, other in zip(due, yours, better, strict=True)
        ]
        lengths[taken := due[is_taken]] = 0
        return joined_lines(lines, lengths, taken, advised[0][is_taken], advised[1][is_taken])

    def _chosen(self, games: Ints, lines: Lines, lengths: Ints) -> list[Chosen]:
        are_last = after_lines(states_in(self.tables, games), lines, lengths).is_over.tolist()
        return [
            Chosen([MOVES[action] for action in line[:length]], is_last)
            for line, length, is_last in zip(lines.tolist(), lengths, are_last, strict=True)
        ]
