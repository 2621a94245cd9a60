"""What a learner sees: observations, masks, move features and rewards."""
