"""The options of `cubist export`. It imports little, since `--help` reads it."""

from typing import Annotated

from cubist_env.declared import Option, choice

from ..play.options import GameOptions

#: Zig's name for each system, the oldest processor that the code runs on, and the library's name.
TARGETS = {
    "linux-x86-64": ("x86_64-linux-gnu.2.17", "x86_64_v2", "libcubist.so"),
    "linux-arm64": ("aarch64-linux-gnu.2.17", "generic", "libcubist.so"),
    "windows-x86-64": ("x86_64-windows-gnu", "x86_64_v2", "cubist.dll"),
    "windows-arm64": ("aarch64-windows-gnu", "generic", "cubist.dll"),
    "macos-x86-64": ("x86_64-macos", "x86_64_v2", "libcubist.dylib"),
    "macos-arm64": ("aarch64-macos", "apple_m1", "libcubist.dylib"),
}


class ExportOptions(GameOptions, total=False):
    to: Annotated[
        str | None,
        Option(
            None,
            choice("js", "c", "onnx").or_none(),
            "An npm package, a C library, or the networks alone.",
            shown="onnx",
        ),
    ]
    target: Annotated[
        str | None,
        Option(None, choice(*TARGETS).or_none(), "The C library's system.", shown="this one"),
    ]
