"""Tags, and samples that people label blind."""
