"""Our envs for the learners of Stable-Baselines3."""
