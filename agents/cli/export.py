"""`cubist export`."""

from pathlib import Path

import click

from cubist_env.checks import printable

from ..extras import require
from ..names import parse
from .flags import command

# By the kind of weights, what the files leave out.
_NOTES = {
    "master": "The search is not in the files. The policy alone plays as master,budget=0 does.",
    "value": "The search is not in the file. The network judges positions, and chooses no move.",
}


@command()
@click.argument("weights")
@click.option(
    "--out",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="The ONNX file. Master's value network goes beside it, as NAME.value.onnx.",
    show_default="the name, with .onnx",
)
def export(weights: str, out: Path | None) -> None:
    """Write a network as ONNX, with test vectors.

    WEIGHTS is master, ppo, champion, a weights file or a run's folder.
    """
    require("export")
    from ..export import export_networks, sample_games
    from ..registry import find_weights

    found, name = find_weights(weights), parse(weights)
    path = out or Path(f"{Path(name.text).stem}.onnx")
    for kind, model, vectors, error in export_networks(found, sample_games(), path):
        print(printable(f"Wrote {model} and {vectors}."))
        print(f"Under onnxruntime, the {kind} network is within {error:.1g} of Cubist's own.")
    if name.kind == "builtin" and found.kind == "value":
        print("This network serves champion and every level. Their search is not in the file.")
    elif found.kind in _NOTES:
        print(_NOTES[found.kind])
