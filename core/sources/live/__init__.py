"""Sources that keep sending: polled, or calling in."""
