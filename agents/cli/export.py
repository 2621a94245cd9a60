"""`cubist export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cubist_env.messages import printable

if TYPE_CHECKING:
    from cubist_env import Game


def export(
    weights: Annotated[str, typer.Argument(help="ppo, champion or a weights file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The ONNX file.", show_default="the name, with .onnx"),
    ] = None,
) -> None:
    """Write a network as ONNX, with test vectors."""
    from ..extras import require

    require("export")
    from ..networks.export import export_network
    from ..players.trained import LEVELS, find_weights

    path = out or Path(f"{Path(weights).stem}.onnx")
    model, vectors, error = export_network(find_weights(weights), sample_games(), path)
    if weights.strip().lower() in LEVELS:
        print("This network serves champion and every level. Their search is not in the file.")
    print(f"Wrote {printable(str(model))} and {printable(str(vectors))}.")
    print(f"Under onnxruntime, its outputs are within {error:.1g} of Cubist's own.")


def sample_games() -> Iterator["Game"]:
    """Positions from all through a real game at each table size."""
    from ..arena.runner import play_games
    from ..registry import make

    for players in (2, 3, 4):
        games = list(play_games([make("greedy")] * players, [players]).record(0).games())[:-1]
        yield from games[:: len(games) // 8]
