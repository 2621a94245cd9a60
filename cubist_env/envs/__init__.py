"""The AEC env and the batch."""
