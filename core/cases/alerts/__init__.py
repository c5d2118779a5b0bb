"""Telling the team: from the outbox to each channel."""
