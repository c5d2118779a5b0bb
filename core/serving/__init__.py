"""`serve`: the supervisor, the processes under it, and their health."""
