"""`llm:MODEL,url=URL`: a language model, behind an endpoint for OpenAI's chat completions."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from cubist_env import CubistError, Game, IllegalMove, Move, States
from cubist_env.checks import clip, positive_number, quote, whole_number
from cubist_env.declared import refuse_unknown

from ..extras import require
from ..players.agent import NoLine
from ..players.lines import Follower
from ..players.users import UserPlayer
from ..prompts import NoTurn, read_turn, rules_text, table_text, try_again

# These go to the endpoint only if they are given, since some models refuse each of them.
SENT = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort")
OPTIONS = ("url", "key", "tries", "parallel", "timeout", "retries", *SENT)


class _Reply(NamedTuple):
    text: str
    is_cut_off: bool
    tokens: int


class LanguageModel:
    """It asks one question for each line, and asks again with the reason if that is illegal."""

    def __init__(self, model: str, **options: Any) -> None:
        refuse_unknown(options, OPTIONS)
        self._model, self._url = model, _checked_url(options.get("url"))
        self._variable = options.get("key")
        self._tries = whole_number("tries", options.get("tries", 3), 1, 100)
        self._parallel = whole_number("parallel", options.get("parallel", 16), 1, 1024)
        self._timeout = positive_number("timeout", options.get("timeout", 600))
        self._retries = whole_number("retries", options.get("retries", 4), 0, 100)
        self._sent = {name: options[name] for name in SENT if name in options}
        self.name, self.tokens = f"llm:{model}", 0
        self._follower = Follower(UserPlayer(self), 0)
        self._key()  # a missing one is refused now
        require("llm")

    def __repr__(self) -> str:
        return self.name

    def _key(self) -> str:
        """It is read when it is needed, so that no copy of this agent holds it."""
        if self._variable is None:
            return ""
        key = os.environ.get(str(self._variable), "").strip()
        if not (key and key.isascii() and key.isprintable()):
            # What was given is not shown, since it may be the key itself.
            raise CubistError("key= must name an environment variable that holds the key")
        return key

    def act(self, game: Game) -> Move:
        return Move.parse(self._follower.act(game))

    def plan_batch(self, states: States, seeds: Any = None) -> list[list[Move] | NoLine]:
        with self._client() as client, ThreadPoolExecutor(self._parallel) as pool:
            games = map(states.game, range(len(states)))
            found = list(pool.map(lambda game: self._line(client, game), games))
        self.tokens += sum(tokens for _, tokens in found)
        return [line for line, _ in found]

    def _client(self) -> Any:
        """Left to itself, it would send what OpenAI's own variables hold to any endpoint."""
        import openai

        limits: dict[str, Any] = {"timeout": self._timeout, "max_retries": self._retries}
        client = openai.OpenAI(base_url=self._url, api_key=self._key() or "none", **limits)
        unwanted = set(client.default_headers) - {"Accept", "Content-Type", "User-Agent"}
        own = {"Authorization": f"Bearer {client.api_key}"}
        self._headers = {**dict.fromkeys(unwanted, openai.omit), **own}
        return client

    def _line(self, client: Any, game: Game) -> tuple[list[Move] | NoLine, int]:
        rules, tokens = rules_text(game.deck, game.rules, game.players), 0
        said = [("system", rules), ("user", table_text(game))]
        for _ in range(self._tries):
            try:
                reply = self._ask(client, said)
            except CubistError as error:
                return self._no_line("endpoint", str(error), tokens), tokens
            tokens += reply.tokens
            try:
                if reply.is_cut_off:  # a move in unfinished reasoning is not the model's choice
                    raise NoTurn("the answer was cut off by the limit on tokens")
                return read_turn(game, reply.text), tokens
            except IllegalMove as error:
                cause = "bad reply" if isinstance(error, NoTurn) else "illegal move"
                lost = self._no_line("cut off" if reply.is_cut_off else cause, str(error), tokens)
                said += (
                    ("assistant", reply.text.rpartition("</think>")[2]),
                    ("user", try_again(error)),
                )
        return lost, tokens

    def _no_line(self, cause: str, detail: str, tokens: int) -> NoLine:
        detail = detail.replace(key, "***") if (key := self._key()) else detail
        return NoLine(cause, f"{clip(detail, 300)} ({tokens:,} tokens for this line)")

    def _ask(self, client: Any, said: list[tuple[str, str]]) -> _Reply:
        import openai

        messages = [{"role": role, "content": text} for role, text in said]
        request = {"model": self._model, "messages": messages, "extra_headers": self._headers}
        try:
            reply = client.chat.completions.create(**request, **self._sent)
            content = (choice := reply.choices[0]).message.content or ""
            if not isinstance(content, str):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            tokens = int(getattr(reply.usage, "total_tokens", 0) or 0)
        except openai.APIStatusError as error:
            raise CubistError(f"{self._url} said {error.status_code}: {error.body}") from None
        except openai.OpenAIError as error:
            raise CubistError(f"{self._url}: {error}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise CubistError(f"{self._url} gave no chat completion; check the url") from None
        return _Reply(content, choice.finish_reason == "length", tokens)


def _checked_url(url: Any) -> str:
    if isinstance(url, str) and re.search("[@?]", url):
        raise CubistError("a url is shown in results, so put a key in a variable, and give key=")
    if not (isinstance(url, str) and re.fullmatch(r"(?i)https?://[\w.:\[\]-]+(/\S*)?", url)):
        raise CubistError(f"give a url such as url=http://127.0.0.1:8080/v1, not {quote(url)}")
    return url
