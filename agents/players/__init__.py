"""The scripted agents: `random`, `greedy`, `planner`, and the styles that it is tuned against."""
