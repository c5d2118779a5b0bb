"""Learning from the moderators, and showing how well the model agrees with them."""
