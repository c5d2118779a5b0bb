"""What the models made of the messages, and the work that is left."""
