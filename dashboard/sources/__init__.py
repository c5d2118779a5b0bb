"""The admin pages that bring messages in."""
