"""Word categories: open lists, or a licensed LIWC dictionary."""
