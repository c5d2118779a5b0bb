"""Jobs that someone asked for."""
