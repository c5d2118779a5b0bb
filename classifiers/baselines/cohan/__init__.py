"""Triage after Cohan, Young and Goharian (2016)."""
