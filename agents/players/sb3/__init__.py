"""Models of Stable-Baselines3 as agents. It needs the extra `train`."""
