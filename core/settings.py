"""The LIGHTKEEPER_* environment variables."""

from pathlib import Path
from urllib.parse import quote

import platformdirs
from pydantic import AnyHttpUrl, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from core.errors import InvalidInputError


class Environment(BaseSettings):
    """Read afresh each time that it is made. Each field has a row in docs/settings.md."""

    model_config = SettingsConfigDict(
        env_prefix="LIGHTKEEPER_", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("lightkeeper"))
    db: SecretStr | None = None
    public_url: str | None = None
    base_model: Path | None = None
    liwc: Path | None = None
    scoring_threads: int | None = Field(default=None, ge=1)
    heartbeat_url: SecretStr | None = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None

    def __init__(self) -> None:
        try:
            super().__init__()
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            name = f"LIGHTKEEPER_{first['loc'][0]}".upper()
            raise InvalidInputError(f"{name} cannot be used. {cause}.") from None

    @field_validator("public_url")
    @classmethod
    def _origin(cls, address: str | None) -> str | None:
        if address is None:
            return None
        url = AnyHttpUrl(address)
        if url.path != "/" or url.query or url.fragment or url.username:
            raise ValueError("Give a scheme and a host alone, as in https://triage.example.org")
        return str(url).rstrip("/")

    @field_validator("heartbeat_url")
    @classmethod
    def _web_address(cls, address: SecretStr | None) -> SecretStr | None:
        if address:
            AnyHttpUrl(address.get_secret_value())
        return address

    @field_validator("home", "base_model", "liwc")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @property
    def store_url(self) -> str:
        return self.db.get_secret_value() if self.db else sqlite_url(self.home / "lightkeeper.db")

    @property
    def model_cache(self) -> Path:
        return self.home / "models"

    @property
    def evaluation_cache(self) -> Path:
        return self.home / "evaluation"


def sqlite_url(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}"
