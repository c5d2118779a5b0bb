"""Graph and text embeddings of a forum, and forecasts of who joins a community (Ruch 2020)."""
