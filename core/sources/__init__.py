"""Where messages come from: files, a forum's database, Discourse and the HTTP API."""
