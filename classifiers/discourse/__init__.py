"""A shallow discourse parser: clauses, what each attaches to, and by which relation."""
