"""Random tokens. The store keeps their hashes, so that a copy of it signs no one in."""

import secrets
from hashlib import sha256


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    return sha256(token.encode(errors="surrogatepass")).hexdigest()
