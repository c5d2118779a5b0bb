"""Long work that a page or a command asks for, kept with its parameters and its result."""
