"""The benchmark: a fixed suite, and a result to put in a table."""
