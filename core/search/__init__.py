"""Finding messages by their words, or by likeness to another."""
