"""Learning from the team's own labels."""
