"""`cubist export`."""

import platform
from pathlib import Path
from typing import Any

import click

from cubist_env import CubistError
from cubist_env.checks import one_of, printable
from cubist_env.declared import options_of, settle

from ..export.options import TARGETS, ExportOptions
from ..extras import require
from ..names import parse
from .flags import PATH, command, flags
from .output import progress_bar

# By the kind of weights, what the ONNX files leave out.
_NOTES = {
    "master": "The search is not in the files. The policy alone plays as master,budget=0 does.",
    "value": "The search is not in the file. The network judges positions, and chooses no move.",
}
_WORDS = {"darwin": "macos", "x86_64": "x86-64", "amd64": "x86-64", "aarch64": "arm64"}


@command(first=["to", "out", "target"])
@click.argument("weights", metavar="AGENT")
@click.option(
    "--out",
    type=PATH,
    metavar="PATH",
    help="The folder or, for ONNX, the file. Master's value network goes beside that, as "
    "NAME.value.onnx.  [default: opponent, or the name of AGENT with .onnx]",
)
@flags(ExportOptions)
def export(weights: str, out: Path | None, **given: Any) -> None:
    """Write a whole player for JavaScript or C, or a network as ONNX.

    AGENT is grandmaster, master, ppo, a weights file or a run's folder. ONNX also takes champion.
    """
    require("export")
    options = settle(ExportOptions, given)
    if (to := options["to"]) is None and out is not None and out.suffix.lower() != ".onnx":
        raise CubistError(f"{out}: give --to js or --to c, or a file whose name ends with .onnx")
    for name in given.keys() - {"js": {"deck", "rules"}, "c": given}.get(to, set()) - {"to"}:
        flag = options_of(ExportOptions)[name].flag_of(name)
        raise CubistError(f"{flag} is not for --to {to or 'onnx'}")
    if to in (None, "onnx"):
        return _export_onnx(weights, out)

    from ..export.packages import export_package
    from ..play.options import as_folder

    here = "-".join(
        _WORDS.get(w, w) for w in (platform.system().lower(), platform.machine().lower())
    )
    target = one_of("--target", options["target"] or here, TARGETS) if to == "c" else None
    folder = as_folder("--out", out or "opponent")
    with progress_bar() as bar:
        bar(0, None, "Building")
        files = export_package(weights, folder, target, options["deck"], options["rules"])
    print(
        printable(
            f"Wrote {', '.join(str(path.relative_to(folder)) for path in files)} in {folder}."
        )
    )


def _export_onnx(weights: str, out: Path | None) -> None:
    from ..export.onnx_files import export_networks, sample_games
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
