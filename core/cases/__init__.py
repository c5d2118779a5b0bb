"""Cases: who needs a moderator now, and what moderators do about it."""
