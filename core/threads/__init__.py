"""Reading threads, as far as the reader may see them."""
