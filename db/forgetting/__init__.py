"""What erasure and retention remove, and what they leave behind."""
