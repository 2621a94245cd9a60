from .env import TextEnv, read_turn, rules_text, table_text
from .puzzles import grade, make_puzzles

__all__ = ["TextEnv", "grade", "make_puzzles", "read_turn", "rules_text", "table_text"]
