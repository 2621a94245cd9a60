"""`cubist bot`."""

from contextlib import suppress

import click

from .flags import command


@command()
@click.argument("agent")
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, metavar="N", help="For its choices."
)
@click.option(
    "--deck",
    metavar="DECK",
    help="A deck file or a shipped deck.  [default: the shipped deck that each position names]",
)
def bot(agent: str, seed: int, deck: str | None) -> None:
    """Give an agent's moves to a program in any language.

    AGENT is a built-in agent, weights, a run's folder or a bot of your own. Send it a position as
    a line of JSON, or speak the bot protocol. It answers on stdout, as in {"move": "end 3"}.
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
