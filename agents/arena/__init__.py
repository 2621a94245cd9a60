"""Judging play: matches, sequential tests and tournaments, with intervals."""
