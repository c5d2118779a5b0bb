"""What analyses read, and what is kept of them."""
