"""Tournaments, and leagues: tournaments that are run again as entrants come and go."""
