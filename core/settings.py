"""The LIGHTKEEPER_* environment variables.

A process reads them once, where it starts, and passes them on: mostly as `store.environment`.
"""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

import platformdirs
from pydantic import AnyHttpUrl, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from core.errors import InvalidInputError
from db.engine import sqlite_url

PREFIX = "LIGHTKEEPER_"
# An admin names a source's variable and the address that it is sent to, so it must not be just any.
SECRET_PREFIX = "LIGHTKEEPER_SECRET_"
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Environment(BaseSettings):
    """The settings as they were when it was made. Each field has a row in docs/settings.md."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("lightkeeper"))
    db: SecretStr | None = None
    public_url: str | None = None
    base_model: Path | None = None
    name_model: bool = False
    liwc: Path | None = None
    scoring_threads: int | None = Field(default=None, ge=1)
    heartbeat_url: SecretStr | None = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    reader_url: str | None = None
    reader_model: str | None = None
    reader_secret: SecretStr | None = None
    reader_per_hour: int = Field(default=600, ge=1)
    reader_timeout: float = Field(default=60, gt=0, le=3600)  # seconds

    _secrets: dict[str, str]

    def __init__(self, *, only: Collection[str] | None = None) -> None:
        """With `only`, the other fields and the sources' secrets are left unset."""
        unset: dict[str, Any] = {
            name: field.get_default(call_default_factory=True)
            for name, field in type(self).model_fields.items()
            if only and name not in only
        }
        try:
            super().__init__(**unset)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            name = variable_of(str(first["loc"][0]))
            raise InvalidInputError(f"{name} cannot be used. {cause}.") from None
        if self.reader_url and not self.reader_model:
            raise InvalidInputError(
                f"{variable_of('reader_url')} needs {variable_of('reader_model')}: the name that "
                "its server knows the model by."
            )
        self._secrets = {
            name: value.strip()
            for name, value in os.environ.items()
            if name.startswith(SECRET_PREFIX) and not only
        }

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

    @field_validator("reader_url")
    @classmethod
    def _base_address(cls, address: str | None) -> str | None:
        """It is shown and audited, so it must hold no secret."""
        if address is None:
            return None
        url = AnyHttpUrl(address)
        if url.username or url.password or url.query is not None or url.fragment is not None:
            raise ValueError("Give an address alone, as in http://127.0.0.1:8080/v1")
        return str(url).rstrip("/").removesuffix("/chat/completions")

    @field_validator("reader_secret")
    @classmethod
    def _fit_for_a_header(cls, secret: SecretStr | None) -> SecretStr | None:
        value = secret.get_secret_value().strip() if secret else ""
        if not (value.isascii() and value.isprintable()):
            raise ValueError("It must be one line of ASCII")
        return SecretStr(value) if value else None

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

    @property
    def dashboard_url(self) -> str:
        """For links."""
        return self.public_url or "http://127.0.0.1:8501"

    def secret(self, variable: str) -> str:
        """What a LIGHTKEEPER_SECRET_* variable holds: "" if it is not set."""
        return self._secrets.get(variable, "")

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def for_child(self) -> dict[str, str]:
        """The variables of a child process: these settings, and all that is not Lightkeeper's."""
        others = {
            name: value for name, value in os.environ.items() if not name.upper().startswith(PREFIX)
        }
        own = {
            variable_of(name): value.get_secret_value()
            if isinstance(value, SecretStr)
            else str(value)
            for name, value in self
            if value != type(self).model_fields[name].default
        }
        return others | own | self._secrets


def variable_of(field: str) -> str:
    return PREFIX + field.upper()
