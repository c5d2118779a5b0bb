"""How an author's tone moves within a thread, after Silveira et al. (2021)."""
