"""What each import brought, and removing it again."""
