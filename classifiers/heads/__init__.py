"""The small models that turn a record into labels and scores."""
