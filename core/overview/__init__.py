"""How the forum and its moderators are doing, in numbers."""
