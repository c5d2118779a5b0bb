"""Cases, and all that moderators attach to them."""
