"""The forums as they were imported: sources, people, threads and messages."""
