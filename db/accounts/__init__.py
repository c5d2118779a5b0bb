"""The team: accounts, their sessions, one-time links and sign-in attempts."""
