"""The units, the Dockerfile and the docs keep up with the product, though no test runs them."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from classifiers.encoder.weights import BASES
from core.cli.app import app
from core.service.processes import GRACE_SECONDS

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "docs" / "deploy"


def found(pattern, name):
    return re.search(pattern, (DEPLOY / name).read_text(), re.MULTILINE)[1]


@pytest.mark.parametrize(
    "words",
    [
        found(r"^ExecStart=\S+ (.*)", "lightkeeper.service").split(),
        found(r"^ExecStart=\S+ (.*)", "lightkeeper-backup.service").split(),
        json.loads(found(r"^CMD (.*)", "Dockerfile")),
    ],
    ids=" ".join,
)
def test_a_command_is_one_that_lightkeeper_takes(words):
    name, *arguments = words
    assert get_command(app).commands[name].make_context(name, arguments).args == []


def test_serve_is_given_the_time_that_it_takes_to_stop():
    assert int(found(r"^TimeoutStopSec=(\d+)", "lightkeeper.service")) > GRACE_SECONDS + 1
    assert int(found(r"stop_grace_period: (\d+)s", "compose.yaml")) > GRACE_SECONDS + 1


def test_the_image_gets_every_file_of_the_product():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    rules = (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()
    left_out = [rule for rule in rules if rule.startswith("**/") and rule != "**/__pycache__"]
    for package in build["targets"]["wheel"]["only-include"]:
        assert f"!{package}" in rules
        assert found(rf"^COPY {package} (.*)", "Dockerfile") == package
        assert [path for rule in left_out for path in (ROOT / package).glob(rule)] == []


def test_the_offline_install_fetches_the_base_model_that_is_used():
    page = (ROOT / "docs" / "deploy.md").read_text()
    page = " ".join(page.replace("\\\n", "").split())
    for base in BASES.values():
        command = f"hf download {base.model} {' '.join(base.files)} --revision {base.revision}"
        assert f"{command} --local-dir {Path('base-model', base.subfolder)}" in page
