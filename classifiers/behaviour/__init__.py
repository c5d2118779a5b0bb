"""Written cases that any shipped or site-trained model must get right. Nothing trains on them."""
