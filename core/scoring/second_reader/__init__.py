"""The optional second reader: the team's own language model, which may only ask for attention."""
