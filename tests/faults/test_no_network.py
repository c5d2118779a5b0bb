"""After the first use nothing needs the network, or tries it: not even mending the models."""

import shutil

import psutil
from huggingface_hub.constants import HF_HOME

from classifiers.encoder.cache import GRAPH_FILE, encoder_folder
from classifiers.encoder.weights import MULTILINGUAL, SHIPPED
from core import clock
from core.settings import Environment
from tests.support.commands import free_port
from tests.support.exports import column, exported
from tests.support.faults.forum import CRISIS, NAME, messages, write_forum
from tests.support.faults.network import assert_nothing_tried_to_leave, leave_the_network
from tests.support.faults.processes import command, forked, pause
from tests.support.forum import post, take_in
from tests.support.scoring import wait_until


def test_the_commands(sqlite_store, tmp_path):
    commands = [
        command("import", write_forum(tmp_path / "forum.jsonl")),
        command("score"),
        command("export", "messages", "-o", tmp_path / "messages.parquet"),
        command("report", "--month", f"{clock.now():%Y-%m}", "-o", tmp_path / "report"),
        command("erase", "--author", f"{NAME}0"),
        command("backup", tmp_path / "backup"),
    ]
    with forked(sqlite_store.url, leave_the_network, *commands, pause) as running:
        running.await_pause()
        assert_nothing_tried_to_leave(running.pid)
    assert f"Scored {len(messages())} messages" in running.output


def test_serve_builds_a_damaged_cache_again(sqlite_store, models, tmp_path):
    store, user = sqlite_store, tmp_path / "user"
    cache = encoder_folder(tmp_path / "models", SHIPPED)
    shutil.copytree(encoder_folder(Environment().model_cache, SHIPPED), cache)
    multilingual = encoder_folder(Environment().model_cache, SHIPPED, MULTILINGUAL)
    (cache.parent / multilingual.name).symlink_to(multilingual)
    whole = (cache / GRAPH_FILE).read_bytes()
    folders = {
        "HOME": user,
        "XDG_CACHE_HOME": user,
        "HF_HOME": HF_HOME,
        "LIGHTKEEPER_HOME": tmp_path,
    }

    def is_seen(name):
        take_in(store, post(name, None, CRISIS, thread=name, author=NAME))
        wait_until(lambda: column(store, "triage")[name] == "crisis", pause=0.2)

    serve = command("serve", "--port", free_port())
    environment = {name: str(folder) for name, folder in folders.items()}
    with forked(store.url, leave_the_network, serve, **environment) as running:
        is_seen("before")
        (cache / GRAPH_FILE).write_bytes(whole[:1000])
        is_seen("by the models in memory")
        wait_until(lambda: "is running" in running.output)
        children = psutil.Process(running.pid).children()
        next(child for child in children if "scorer" in child.cmdline()).kill()
        is_seen("by the mended models")
        assert_nothing_tried_to_leave(running.pid)

    assert (cache / GRAPH_FILE).read_bytes() == whole
    assert len({row["p_crisis"] for row in exported(store)}) == 1
    assert not list(user.rglob("*onnxruntime*"))  # where its telemetry would keep a device's id
