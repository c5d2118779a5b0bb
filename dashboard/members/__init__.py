"""The Members list and each member's own page."""
