"""What the product does: sources, scoring, cases, alerts, accounts, export and settings."""
