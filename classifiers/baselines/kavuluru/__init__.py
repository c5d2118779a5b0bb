"""Helpful comments after Kavuluru et al. (2016)."""
