"""Each entrant's stderr, in a file of its own in a tournament's folder."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from cubist_env.checks import printable

FOLDER = "stderr"
MAX_BYTES = 10_000_000  # after which a file grows no more
FULL = f"[the limit of {MAX_BYTES:,} bytes is reached, and no more is kept]\n"


def file_stem(name: str) -> str:
    """An entrant's name or, if no file could have that, something like it."""
    stem = re.sub(r"[^\w ,=+'.-]+|^[. ]+", "_", name)[:60]
    if stem == name and not re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)?", name):
        return stem
    return f"{stem}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


def log_path(folder: Path, name: str) -> Path:
    return folder / FOLDER / f"{file_stem(name)}.txt"


def add_logs(folder: Path, texts: Mapping[str, str], heading: str) -> None:
    """`texts` is by entrant. One that wrote nothing gets no file."""
    for name, text in texts.items():
        if text.strip():
            (path := log_path(folder, name)).parent.mkdir(exist_ok=True)
            lines = [f"--- {heading}", *text.expandtabs().splitlines()]
            with open(path, "ab") as file:
                if file.tell() < MAX_BYTES:
                    file.write("".join(f"{printable(line)}\n" for line in lines).encode())
                    file.write(FULL.encode() * (file.tell() >= MAX_BYTES))
