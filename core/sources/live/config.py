"""What an admin says about a polled source."""

import ipaddress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from core.errors import InvalidInputError
from core.settings import SECRET_PREFIX, Environment
from core.sources.options import DateOrder, Markup, ReadOptions, parse_column_map
from db.errors import StoreError
from db.sources.forum_database import parse_address


def read_secret(environment: Environment, variable: str) -> str:
    if not (secret := environment.secret(variable)):
        raise InvalidInputError(f"The variable {variable} is not set where Lightkeeper runs.")
    return secret


def _check_variable(name: str) -> str:
    if name and not (name.startswith(SECRET_PREFIX) and name.isidentifier()):
        raise InvalidInputError(
            f"Give the name of an environment variable that begins with {SECRET_PREFIX}, and "
            "put the secret itself in that variable."
        )
    return name


def _check_site(address: str) -> str:
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query or parts.fragment or " " in address:
        raise InvalidInputError("The forum's address must look like https://forum.example.org.")
    if parts.scheme == "http" and not is_local(parts.hostname or ""):
        raise InvalidInputError("The forum's address needs https, unless it is on this machine.")
    return address.rstrip("/")


def is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_database(address: str) -> str:
    try:
        url = parse_address(address)
    except StoreError as error:
        raise InvalidInputError(str(error)) from None
    if url.password or any("password" in name for name in url.query):
        raise InvalidInputError(
            "Leave the password out of the address, and name the variable that holds it."
        )
    return address


Variable = Annotated[str, AfterValidator(_check_variable)]


class _Config(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, str_strip_whitespace=True)


class DiscourseConfig(_Config):
    kind: Literal["discourse"] = "discourse"
    address: Annotated[str, AfterValidator(_check_site)]
    api_key_variable: Variable = ""
    api_username: str = Field(default="", pattern=r"^[\w.-]*$")
    webhook_secret_variable: Variable = ""
    restricted_categories: str = ""  # slugs or ids, with commas or spaces between
    private_messages: bool = False
    every_seconds: int = Field(default=20, ge=5, le=3600)

    @property
    def chosen_categories(self) -> set[str]:
        return set(self.restricted_categories.casefold().replace(",", " ").split())

    def chooses(self, category_id: str, slug: object) -> bool:
        return not self.chosen_categories.isdisjoint({category_id, str(slug or "").casefold()})


class DatabaseConfig(_Config):
    kind: Literal["database"] = "database"
    address: Annotated[str, AfterValidator(_check_database)]
    password_variable: Variable = ""
    query: str = Field(min_length=1)
    cursor_column: str = Field(min_length=1)
    column_map: str = ""  # field=column, one a line
    ignored_columns: str = ""  # with commas between
    markup: Markup | None = None
    timezone: str = ""
    date_order: DateOrder | None = None
    private: bool = False
    late_minutes: int = Field(default=10, ge=1, le=1440)
    every_seconds: int = Field(default=5, ge=1, le=3600)

    def read_options(self) -> ReadOptions:
        return ReadOptions(
            columns=parse_column_map(self.column_map.splitlines()),
            markup=self.markup,
            timezone=self.timezone or None,
            date_order=self.date_order,
            ignored=tuple(filter(None, map(str.strip, self.ignored_columns.split(",")))),
            private=self.private,
            last_words=True,
        )


FeedConfig = DiscourseConfig | DatabaseConfig
_ADAPTER: TypeAdapter[FeedConfig] = TypeAdapter(Annotated[FeedConfig, Field(discriminator="kind")])
_LABELS = {
    "api_username": "username of the API key",
    "every_seconds": "seconds between polls",
    "late_minutes": "minutes that a row may commit late",
}
_CAUSES = {
    "missing": "Give the {name}.",
    "string_too_short": "Give the {name}.",
    "greater_than_equal": "The {name} must be at least {ge}.",
    "less_than_equal": "The {name} must be at most {le}.",
    "string_pattern_mismatch": "The {name} may hold only letters, digits, dots and dashes.",
}


def parse_config(values: dict[str, Any]) -> FeedConfig:
    try:
        config = _ADAPTER.validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][-1] if first["loc"] else "kind")
        name = _LABELS.get(field, field.replace("_", " "))
        cause = _CAUSES.get(first["type"], "Check the {name}.")
        raise InvalidInputError(cause.format(name=name, **first.get("ctx", {}))) from None
    if isinstance(config, DatabaseConfig):
        config.read_options()
    elif config.api_key_variable and not config.api_username:
        raise InvalidInputError("An API key needs the username that it belongs to.")
    return config
