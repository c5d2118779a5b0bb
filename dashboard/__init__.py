"""The Streamlit pages and the HTTP routes around them."""
