"""Storing messages: new ones, edits and deletions, in any order and any number of times."""
