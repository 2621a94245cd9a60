"""`planner`, `champion` and the levels: a search of the turn that a hand-made score guides."""
