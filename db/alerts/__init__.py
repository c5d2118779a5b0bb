"""Alert channels and the outbox."""
