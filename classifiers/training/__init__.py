"""How the shipped weights are made: `python -m classifiers.training --help`."""
