"""People rather than posts: one member's whole story, and the members who need a look."""
