"""Forgetting members' words: erasure on request, and the retention period."""
