"""Stable-Baselines3: our envs for its learners, and its models as agents."""
