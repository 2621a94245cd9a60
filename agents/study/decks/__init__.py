"""Studies of a deck or a rule, over many games."""
