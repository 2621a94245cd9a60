"""Learning by self-play: the `value` and `master` methods. Read loop.py first."""
