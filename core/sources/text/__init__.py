"""Turn what a forum stores into the words that its members see."""
