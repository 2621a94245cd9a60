"""One card, built alone: the task and its exact solution."""
