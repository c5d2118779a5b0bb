"""Who may do and see what: accounts, sessions, permissions, pseudonyms and masking."""
