"""The search of a turn, and the champion that is built on it."""
