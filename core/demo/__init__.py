"""A fictional forum, to try the product on."""
