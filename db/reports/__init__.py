"""Facts that never change once written, and their counts for a month."""
