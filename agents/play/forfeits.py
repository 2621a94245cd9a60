"""The games that bots lost by their own fault, and how they are reported."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cubist_env import Deck
from cubist_env.checks import printable

STDERR_LINES = 12
TRIAL_GAMES = 3
PUT_OUT = f"it timed out in each of its first {TRIAL_GAMES} games, and was put out"


@dataclass(frozen=True)
class Forfeit:
    """A game that a bot lost by its own fault.

    Attributes:
        agent: The bot's name.
        game: The game's number in its match, which also names its record.
        seat: Where the bot sat.
        cause: "timeout", "crash", "exit", "flood", "bad reply" or "illegal move".
        detail: What happened, in words.
        position: Where it happened, as `Game.from_dict` takes it.
        stderr: The end of what the bot wrote to stderr.
        table: The table's number in a tournament, or None.
    """

    agent: str
    game: int
    seat: int
    cause: str
    detail: str
    position: dict[str, Any]
    stderr: str
    table: int | None = None

    def describe(self, count: int) -> str:
        """As the first of `count` of its kind."""
        games, first = ("1 game", "In") if count == 1 else (f"{count:,} games", "First in")
        where = f"game {self.game}, seat {self.seat}"
        if self.table is not None:
            where = f"table {self.table}, {where}"
        return f"{self.agent} forfeited {games} ({self.cause}). {first} {where}: {self.detail}"


def timed_out_at_first(forfeits: Iterable[Forfeit]) -> list[str]:
    """The bots that timed out in each of a table's first games. Waiting on would cost hours."""
    late = {(f.agent, f.game) for f in forfeits if f.cause == "timeout" and f.game < TRIAL_GAMES}
    counts = Counter(agent for agent, _ in sorted(late))
    return [agent for agent, games in counts.items() if games == TRIAL_GAMES]


def count_causes(forfeits: Sequence[Forfeit], agent: str) -> dict[str, int]:
    """One agent's forfeits by cause, the commonest first."""
    return dict(Counter(each.cause for each in forfeits if each.agent == agent).most_common())


def first_of_each_kind(forfeits: Sequence[Forfeit]) -> list[tuple[Forfeit, int]]:
    """For each agent and cause, the first forfeit and how many there were."""
    kinds: dict[tuple[str, str], list[Forfeit]] = {}
    for forfeit in forfeits:
        kinds.setdefault((forfeit.agent, forfeit.cause), []).append(forfeit)
    return [(kind[0], len(kind)) for kind in kinds.values()]


def forfeit_lines(forfeits: Sequence[Forfeit], deck: Callable[[Forfeit], Deck]) -> Iterator[str]:
    for forfeit, count in first_of_each_kind(forfeits):
        yield f"\n{printable(forfeit.describe(count))}"
        yield from scene_lines(forfeit, deck(forfeit))


def stderr_lines(forfeit: Forfeit) -> Iterator[str]:
    if lines := forfeit.stderr.splitlines()[-STDERR_LINES:]:
        yield "The end of its stderr:"
        yield from (f"  | {printable(line)}" for line in lines)


def scene_lines(forfeit: Forfeit, deck: Deck) -> Iterator[str]:
    """A bot's last words, and the position in which it failed."""
    from cubist_env.render.text import draw

    yield from stderr_lines(forfeit)
    yield from ("The position:", draw(forfeit.position, deck))
