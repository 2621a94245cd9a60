"""A folder's records, each as far as its first line tells, which is quick to read."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cubist_env import CubistError, Record, Rules
from cubist_env.formats.files import read_text
from cubist_env.formats.records import MAX_BYTES

from ..play.conditions import name_variant


@dataclass(frozen=True, eq=False)
class RecordFile:
    path: Path
    digest: str  # of its text
    deal: str  # a hash of its first position, which games on one seed share
    turn: int  # of that position
    names: tuple[str, ...]
    rules: Rules
    variant: str  # the deck and rules, in words
    forfeits: Any  # as its notes have them

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path, MAX_BYTES)
        end = (text + "\n").find("\n", len(text) - len(text.lstrip()))
        head = Record.loads(text[:end], str(path))
        rules = Rules(**head.start["rules"])
        return cls(
            path=path,
            digest=_digest(text),
            deal=_digest(json.dumps(head.start)),
            turn=head.start["turn"],
            names=shown_names(head),
            rules=rules,
            variant=name_variant(head.deck, rules),
            forfeits=head.notes.get("forfeits") or [],
        )

    @property
    def players(self) -> int:
        return len(self.names)

    @property
    def setting(self) -> str:
        return f"{self.players} players, {self.variant}"

    def text(self) -> str:
        """All of it, for a worker, which has no disk."""
        if _digest(text := read_text(self.path, MAX_BYTES)) != self.digest:
            raise CubistError(f"{self.path}: it changed during the review; run it again")
        return text


def shown_names(record: Record) -> tuple[str, ...]:
    return tuple(record.names or (f"Seat {seat}" for seat in range(len(record.start["players"]))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
