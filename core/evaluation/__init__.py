"""`lightkeeper evaluate`: measuring the models on a data folder, or on an operator's own file."""
