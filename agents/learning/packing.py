"""Move features with only the rows in use: their space, and their form in torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor

from cubist_env.encoding.move_features import MOVE
from cubist_env.encoding.planes import features_form
from cubist_env.envs.options import box, by_key, observation_space
from cubist_env.rules.actions import ACTIONS

from ..networks.policy import KIND

_USUAL_MOVES = 24


class PackedFeatures(spaces.Sequence):
    """Any number of rows. Saved models name this class, so it must stay where it is."""

    def __init__(self, form: str) -> None:
        super().__init__(box(form, MOVE), stack=True)
        self.form = form

    def __repr__(self) -> str:
        # Each part of SB3 that needs a fixed shape refuses this space, and quotes it.
        return (
            "PackedFeatures(they need MoveScorerPolicy, rollout_buffer_class=PackedRolloutBuffer "
            "and no wrapper that changes them; for anything else use move_features=True)"
        )


def packed_space(form: str) -> spaces.Dict:
    features = PackedFeatures(features_form(form))
    return spaces.Dict(by_key(observation_space(form)) | {"move_features": features})


def rows_in_use(observation: dict[str, Any]) -> dict[str, Any]:
    """One game's observation without its padding."""
    features = observation["move_features"]
    return observation | {"move_features": features[features[:, KIND] != 0]}


def _pack_moves(features: Tensor) -> dict[str, Tensor]:
    """Only the rows in use, about one in twenty, and how many each position has."""
    # Few positions have many moves, and looking at every row of the rest would cost the most.
    counts = (features[:, :_USUAL_MOVES, KIND] != 0).sum(1)
    (busy,) = (counts == _USUAL_MOVES).nonzero(as_tuple=True)
    counts[busy] = (features[:, :, KIND][busy] != 0).sum(1)
    games, within = places(counts)
    rows = features.flatten(0, 1).index_select(0, games * features.shape[1] + within)
    return {"rows": rows, "counts": counts}


def moves_of(observations: Any) -> dict[str, Tensor]:
    """The `rows` and `counts` of a batch, from an env of either layout or from a buffer."""
    if "rows" in observations:
        return observations
    features = torch.as_tensor(observations["move_features"])
    if "move_offsets" in observations:
        return {"rows": features, "counts": torch.as_tensor(observations["move_offsets"]).diff()}
    return _pack_moves(features)


def actions_of(rows: Tensor) -> Tensor:
    return rows[:, 1].long() + 128 * rows[:, 2].long()


def only_allowed(moves: dict[str, Tensor], masks: Any) -> dict[str, Tensor]:
    """Without the rows that masks forbid, as those of a wrapper may."""
    rows, counts = moves["rows"], moves["counts"]
    is_scaled = rows.is_floating_point() and bool(rows.frac().any())
    actions = actions_of((rows * rows.new_tensor(MOVE.high)).round() if is_scaled else rows)
    games = torch.repeat_interleave(counts)
    allowed = torch.as_tensor(masks).reshape(-1, ACTIONS)[games, actions] != 0
    if allowed.all():
        return moves
    return {"rows": rows[allowed], "counts": games[allowed].bincount(minlength=len(counts))}


def places(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For each packed row, its position and its place among that position's moves."""
    games = torch.repeat_interleave(counts)
    starts = counts.cumsum(0) - counts
    return games, torch.arange(len(games), device=counts.device) - starts[games]


class PackedMoves:
    """Many positions to draw minibatches from: their `counts`, and columns with a row a move."""

    def __init__(self, parts: Sequence[Mapping[str, Any]], device: torch.device | str) -> None:
        self._columns = {
            name: torch.cat([torch.as_tensor(part[name]) for part in parts]).to(device)
            for name in parts[0]
        }
        self.counts = self._columns.pop("counts")
        self._starts = self.counts.cumsum(0) - self.counts

    def take(self, positions: Tensor) -> dict[str, Tensor]:
        counts = self.counts[positions]
        shifts = self._starts[positions] - (counts.cumsum(0) - counts)
        rows = shifts.repeat_interleave(counts)
        rows += torch.arange(len(rows), device=rows.device)
        taken = {name: column.index_select(0, rows) for name, column in self._columns.items()}
        return taken | {"counts": counts}
