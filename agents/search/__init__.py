"""The search of a turn, given a prior that orders positions and an evaluator for its endings."""
