"""Every command, option, setting and exported column is in the docs."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

import dashboard.admin.settings  # noqa: F401 (declares every group that an admin can change)
from core.cli.app import app
from core.reporting.export.columns import TABLES
from core.settings import Environment
from core.stored_settings import StoredSettings

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def commands(name, command):
    for subname, subcommand in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {subname}", subcommand)
    if not hasattr(command, "commands"):
        yield pytest.param(name, command, id=name)


@pytest.mark.parametrize(("name", "command"), [*commands("lightkeeper", get_command(app))])
def test_a_command_has_a_section_that_gives_or_links_to_its_options(name, command):
    sections = (DOCS / "commands.md").read_text().split("\n## ")
    name = re.sub(r"(?<=^lightkeeper export) .*", "", name)  # its tables share their options
    [section] = [section for section in sections if section.startswith(f"{name}\n")]
    linked = [(DOCS / page).read_text() for page in re.findall(r"\]\(([\w-]+\.md)", section)]
    documented = set(re.findall(r"--[a-z-]+", " ".join([section, *linked])))
    options = {option for each in command.params for option in each.opts if option.startswith("--")}
    assert options - documented == set()


def test_every_setting_is_documented():
    variables = [f"`LIGHTKEEPER_{name.upper()}`" for name in Environment.model_fields]
    titles = [
        field.title
        for group in StoredSettings.__subclasses__()
        for field in group.model_fields.values()
        if field.title  # those without are the product's own notes, which no page shows
    ]
    page = (DOCS / "settings.md").read_text()
    assert titles
    assert [name for name in variables + titles if name not in page] == []


def test_every_exported_column_is_documented():
    page = (DOCS / "export.md").read_text()
    names = [column.name for table in TABLES.values() for column in table.columns]
    assert [name for name in names if f"`{name}`" not in page] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("*.md"))], ids=lambda p: p.name
)
def test_links_between_pages_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (DOCS / "architecture.md").read_text())
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
