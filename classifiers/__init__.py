"""Text and arrays in, scores out: the encoder, its heads, their training and weights."""
