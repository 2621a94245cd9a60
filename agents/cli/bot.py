"""`cubist bot`."""

from contextlib import suppress
from typing import Annotated

import typer

from .options import Seed


def bot(
    agent: Annotated[
        str,
        typer.Argument(
            metavar="AGENT", help="A built-in agent, weights, a run's folder or a bot of your own."
        ),
    ],
    seed: Seed = 0,
    deck: Annotated[
        str | None,
        typer.Option(
            "--deck",
            metavar="DECK",
            help="A deck file or a shipped deck.",
            show_default="the shipped deck that each position names",
        ),
    ] = None,
) -> None:
    """Give an agent's moves to a program in any language.

    Send it a position as a line of JSON, or speak the bot protocol.
    It answers on stdout, as in {"move": "end 3"}.
    """
    from ..bots.host import take_streams

    requests, replies = take_streams()
    from cubist_env import Deck

    from ..bots.serving import Server, maker_of
    from ..registry import make

    cards = None if deck is None else Deck.load(deck)
    server = Server(maker_of(agent, make), seed, cards)
    with suppress(BrokenPipeError), requests, replies:
        server.serve(requests, replies)
