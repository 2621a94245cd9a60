"""The errors that a user's input can cause."""


class CubistError(ValueError):
    """Bad input. The message names the file, the place and the cause."""


class IllegalMove(CubistError):
    """A move that breaks a rule, or is no move at all. The game is unchanged."""
