"""A bot that puts each position to a language model, through an OpenAI-compatible endpoint.

export CUBIST_LLM_URL=http://127.0.0.1:8080/v1 CUBIST_LLM_MODEL=my-model CUBIST_LLM_LOG=log.jsonl
cubist evaluate examples/bots/language_model.py:LanguageModel random --games 2 --move-time 60
python examples/bots/language_model.py log.jsonl

The last line counts the fallbacks. If the endpoint needs a key, put it in CUBIST_LLM_KEY.
"""

import json
import os
import random
import re
import sys
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from cubist_env import CubistError, Game, Move

RULES = """\
You play Cubist, a dice game. Stack dice in your workrooms A and B to match a sculpture card, and \
win its points. Equal dice stack, and dice side by side differ by one. The game ends at a fifth \
sculpture or a full museum, and the highest score wins. A turn is any number of moves, then end.
build V R X,Y: put a die of value V in workroom R
complete R K: claim sculpture card K
abandon R: clear a workroom
museum V X,Y: put a bonus die in the museum, for 2 points
bid V K: bid dice on artist K
use K: get the effect of an artist that you have won
end V W: store up to two dice, and pass the turn"""
QUESTION = """\
{game}

You are seat {game.current_player}, and these are your moves:
{moves}

Which one is best? Answer with that move alone."""

# A move's first word, and whatever could be the rest of it, with any punctuation between.
GAP = r"[ \t,()\[\]+*`]*"
MOVE = re.compile(
    r"\b(?:build|complete|abandon|museum|bid|use|fix|gain|remove|lift|adjust|copy|end)\b"
    rf"(?:{GAP}\d+)?(?:{GAP}[ab]\b)?(?:{GAP}(?:-?\d+|bonus|up|down))*"
)
# "In the end" and "to end the game" name no move, but "end my turn" does.
PLAIN_END = re.compile(r"\bthe end\b(?! *\d)|\bend(?= +(?!(?:the |my )?turn\b)[a-z])")


class LanguageModel:
    """An answer that names no legal move is a fallback: a random sensible move is played."""

    def __init__(
        self, seed: int = 0, url: str = "", model: str = "", max_tokens: int = 256
    ) -> None:
        self.url = (url or os.environ.get("CUBIST_LLM_URL", "")).strip().rstrip("/")
        self.model = model or os.environ.get("CUBIST_LLM_MODEL", "").strip()
        if not re.fullmatch(r"https?://[^\s@?#]+", self.url, re.IGNORECASE) or not self.model:
            raise CubistError(
                "set CUBIST_LLM_URL to your endpoint's base address, such as "
                "http://127.0.0.1:8080/v1, and CUBIST_LLM_MODEL to the model's name"
            )
        self.random, self.max_tokens = random.Random(seed), int(max_tokens)
        self.questions = self.fallbacks = 0

    def act(self, game: Game) -> Move:
        moves = game.legal_moves(mask="sensible")
        if len(moves) == 1:
            return moves[0]
        answer = self.ask(QUESTION.format(game=game, moves="\n".join(map(str, moves))))
        chosen = read_move(answer, game.legal_moves())
        move = self.random.choice(moves) if chosen is None else chosen
        self.questions += 1
        if chosen is None:
            self.fallbacks += 1
            print(
                f"fallback {self.fallbacks} of {self.questions}: {answer[:80]!r}", file=sys.stderr
            )
        if log := os.environ.get("CUBIST_LLM_LOG"):
            entry = {"answer": answer, "move": str(move), "fallback": chosen is None}
            with open(log, "a", encoding="utf-8") as file:
                file.write(json.dumps(entry) + "\n")
        return move

    def ask(self, question: str) -> str:
        """A failure is raised, and never played over. No error quotes the key or the server."""
        messages = [{"role": "system", "content": RULES}, {"role": "user", "content": question}]
        body = {"model": self.model, "messages": messages, "max_tokens": self.max_tokens}
        request = Request(
            f"{self.url}/chat/completions",
            json.dumps(body | {"temperature": 0}).encode(),
            {"Content-Type": "application/json"},
        )
        if key := os.environ.get("CUBIST_LLM_KEY", "").strip():
            if not (key.isascii() and key.isprintable()):
                raise CubistError("CUBIST_LLM_KEY must be one line of ASCII")
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with urlopen(request, timeout=600) as reply:
                answer = str(json.load(reply)["choices"][0]["message"]["content"] or "")
        except HTTPError as error:
            raise CubistError(f"the endpoint answered with HTTP status {error.code}") from None
        except (HTTPException, LookupError, TypeError, ValueError):
            raise CubistError("the endpoint gave no chat completion; check its address") from None
        except OSError as error:
            raise CubistError(f"the endpoint cannot be reached: {error}") from None
        return answer.replace(key, "***") if key else answer


def read_move(answer: str, legal: list[Move]) -> Move | None:
    """The first legal move that the answer names, after its last "Move:" if it has one."""
    text = re.sub(r"(?s)<think>.*?(</think>|$)", "", answer.lower().replace("−", "-"))
    text = re.split(r"\bmove\W*:", text)[-1]
    text = PLAIN_END.sub("", text)
    by_words = {words(str(move).lower()): move for move in legal}
    for found in MOVE.finditer(text):
        if words(found[0]) in by_words:
            return by_words[words(found[0])]
    return None


def words(move: str) -> tuple[str, ...]:
    kind, *rest = re.findall(r"[a-z]+|-?\d+", move)
    return kind, *(sorted(rest) if kind == "end" else rest)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit("give the file that CUBIST_LLM_LOG named, to count its fallbacks")
    entries = list(map(json.loads, Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()))
    print(f"{sum(entry['fallback'] for entry in entries)} fallbacks in {len(entries)} questions")
