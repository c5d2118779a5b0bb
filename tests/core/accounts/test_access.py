"""Every action in `core` against every role."""

import ast
import inspect
from functools import cache
from pathlib import Path

import pytest

import dashboard
from core.accounts.access import COMMAND_LINE, Actor, Role
from core.accounts.people import disable_account
from core.errors import ForbiddenError, SignedOutError
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from tests.support.accounts import add_team
from tests.support.actions import ACTIONS, HELPERS, WITHOUT_ACTOR, core_modules


class TouchedError(Exception):
    pass


class Tripwire:
    """Stands for the store and every other argument, and shows when one is first used."""

    def __getattr__(self, name):
        raise TouchedError


def names_in(listing):
    return {f"{module}.{name}" for module, names in listing.items() for name in names.split()}


ALLOWED = {name: roles for roles, listing in ACTIONS.items() for name in names_in(listing)}


@cache
def store_functions():
    """Every public function in `core` that takes the store, with its parameters."""
    found = {}
    for module in core_modules():
        for name, function in inspect.getmembers(module, inspect.isfunction):
            parameters = inspect.signature(function).parameters
            if function.__module__ == module.__name__ and name[0] != "_" and "store" in parameters:
                found[f"{module.__name__.removeprefix('core.')}.{name}"] = function, parameters
    return found


def call(name, store, actor):
    function, parameters = store_functions()[name]
    needed = [key for key, p in parameters.items() if p.default is p.empty and "*" not in str(p)]
    function(**dict.fromkeys(needed, Tripwire()) | {"store": store, "actor": actor})


def test_every_action_is_listed():
    actions = {name for name, (_, parameters) in store_functions().items() if "actor" in parameters}
    assert actions - HELPERS == set(ALLOWED), "Update tests/support/actions.py"


@pytest.mark.parametrize("role", Role)
def test_an_action_checks_the_role_before_it_touches_anything(role):
    went_on = set()
    for name in ALLOWED:
        with pytest.raises((ForbiddenError, TouchedError)) as outcome:
            call(name, Tripwire(), Actor(1, "Kit", role))
        if outcome.type is TouchedError:
            went_on.add(name)
    assert went_on == {name for name, roles in ALLOWED.items() if role in roles}


def test_every_action_refuses_an_account_disabled_since_its_page_opened(sqlite_store):
    admin = add_team(sqlite_store).admin
    disable_account(sqlite_store, COMMAND_LINE, admin.id)
    for name in ALLOWED:
        with pytest.raises(SignedOutError):
            call(name, sqlite_store, admin)


@pytest.mark.parametrize("username", ["moderator", "researcher", "analyst"])
def test_only_admins_export_identities(sqlite_store, username):
    actor = getattr(add_team(sqlite_store), username)
    with pytest.raises(ForbiddenError):
        export_table(sqlite_store, actor, ExportRequest(identified=True))


def test_the_dashboard_reaches_the_store_through_actions_alone():
    used = set()
    for path in Path(dashboard.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "core":
                for imported in (f"{node.module}.{alias.name}"[5:] for alias in node.names):
                    used |= {imported, *(f"{imported}.{name}" for name in attributes)}
    unchecked = (used & store_functions().keys()) - set(ALLOWED) - {"accounts.access.require"}
    assert unchecked == names_in(WITHOUT_ACTOR)
