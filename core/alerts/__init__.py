"""Alerts to moderators who are away from the screen."""
