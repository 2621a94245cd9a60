"""The benchmark: a fixed suite on fixed seeds, and a result to put in a table."""
