"""The errors that a user's input can cause."""


class CubistError(ValueError):
    """The error for any bad input. Its message names the file, the place and the cause."""


class IllegalMove(CubistError):
    """The error for a move that breaks a rule or cannot be read. The game is unchanged."""
