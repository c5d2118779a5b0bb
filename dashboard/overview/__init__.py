"""How the team and the model are doing."""
