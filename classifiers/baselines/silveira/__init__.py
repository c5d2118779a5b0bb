"""Tone forecasts after Silveira et al. (2021)."""
