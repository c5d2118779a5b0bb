"""The models in anyone's hands, with nothing stored: from Python, for a file, and over HTTP."""
