"""The language of groups of people, after Ríssola, Aliannejadi and Crestani (2020)."""
