"""From a message as it was typed to the sentences that the models read."""
