"""Maps of a forum, and forecasts of who first writes in a community (Ruch 2020)."""
