"""Where the models cannot be built, `score` says why and leaves the messages waiting."""

import re
import resource

import pytest

from classifiers.encoder.weights import ENGLISH, find_base
from core.settings import Environment
from tests.support.exports import column
from tests.support.faults.forum import CRISIS
from tests.support.faults.processes import command, run
from tests.support.forum import post, take_in


@pytest.fixture
def store(sqlite_store):
    take_in(sqlite_store, post("1", None, CRISIS))
    return sqlite_store


def assert_refused(store, words, *steps, **environment):
    status, said = run(store.url, *steps, command("score"), **environment)
    assert (status, bool(re.fullmatch(f"Error: .*{words}.*\n", said))) == (1, True), said
    assert column(store, "unread_reason") == {"1": "pending"}


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))


def test_a_full_disk_and_then_room(store, tmp_path):
    home = {"LIGHTKEEPER_HOME": str(tmp_path)}
    killed = tmp_path / "models" / "earlier.building"
    killed.mkdir(parents=True)
    assert_refused(store, "File too large. They need .* 1 GB free", limit_files, **home)
    assert [path.name for path in killed.parent.iterdir() if path.is_dir()] == []

    assert run(store.url, command("score"), **home)[0] == 0
    assert column(store, "triage") == {"1": "crisis"}


def test_a_missing_cache_with_no_base_model_at_hand(store, tmp_path):
    nowhere = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "LIGHTKEEPER_BASE_MODEL": ""}
    words = "Could not download.*LIGHTKEEPER_BASE_MODEL"
    assert_refused(store, words, LIGHTKEEPER_HOME=str(tmp_path), **nowhere)


def test_a_damaged_vocabulary_is_not_built_in(store, tmp_path):
    base = find_base(Environment().base_model)
    for name in ENGLISH.files:
        (tmp_path / name).symlink_to(base / name)
    vocabulary = (base / "tokenizer.json").read_bytes()
    (tmp_path / "tokenizer.json").unlink()
    (tmp_path / "tokenizer.json").write_bytes(vocabulary.replace(b'"pills"', b'"pillz"'))
    folders = dict.fromkeys(("LIGHTKEEPER_HOME", "LIGHTKEEPER_BASE_MODEL"), str(tmp_path))
    assert_refused(store, "tokenizer.json is damaged. Remove it", **folders)
