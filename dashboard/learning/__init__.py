"""The Model page, and the admin page for training."""
