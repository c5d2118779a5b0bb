"""The fine-tuned encoder: its weights, its int8 graph, and the pass over a message."""
