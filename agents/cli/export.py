"""`cubist export`."""

from pathlib import Path
from typing import Annotated

import typer

from cubist_env.messages import printable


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

    model, vectors, error = export_network(weights, out or Path(f"{Path(weights).stem}.onnx"))
    print(f"Wrote {printable(str(model))} and {printable(str(vectors))}.")
    print(f"Under onnxruntime, its outputs are within {error:.1g} of Cubist's own.")
