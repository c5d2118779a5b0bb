"""The HTTP server around the Streamlit app: its guard, its routes and its configuration."""
