"""The layouts of particular forums and research collections."""
