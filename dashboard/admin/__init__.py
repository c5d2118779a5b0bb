"""The pages on which an admin runs Lightkeeper."""
