"""Changing the settings of a store that is open already."""

from pydantic import SecretStr

from core.settings import Environment


def set_variables(store, monkeypatch, **variables):
    """As if the process had started with these LIGHTKEEPER_* variables. None unsets one."""
    for name, value in variables.items():
        monkeypatch.setenv(f"LIGHTKEEPER_{name}", value or "")
    store.environment = Environment().changed(db=SecretStr(store.url))
