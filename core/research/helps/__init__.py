"""What sets helpful replies apart, after Kavuluru et al. (2016)."""
