"""Live sources: their settings and progress, their tokens, and forums' own databases."""
