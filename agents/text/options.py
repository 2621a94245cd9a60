"""The options of `cubist puzzles`. It imports little, since `--help` reads it."""

from typing import Annotated, TypedDict

from cubist_env.declared import Option, choice, whole

#: The most moves in the best line of each.
DIFFICULTIES = {"easy": 2, "medium": 4, "hard": 100}


class PuzzleOptions(TypedDict, total=False):
    count: Annotated[int, Option(1000, whole(1, 100_000), "How many puzzles.")]
    seed: Annotated[int, Option(0, whole(0), "The same seed gives the same puzzles.")]
    split: Annotated[
        str, Option("train", choice("train", "test"), "The two have no shape in common.")
    ]
    difficulty: Annotated[
        str | None,
        Option(
            None,
            choice(*DIFFICULTIES).or_none(),
            "The best line has 1 or 2 moves, 3 or 4, or more.",
            shown="any",
        ),
    ]
