"""Scoring: from the queue of work, through the models, into the store."""
