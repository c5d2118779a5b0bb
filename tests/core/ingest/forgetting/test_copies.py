import os
import time
from datetime import timedelta

import pytest

from core.errors import UnavailableError
from core.ingest.forgetting.copies import scratch_folder
from core.ingest.forgetting.erasure import erase_author
from core.ingest.forgetting.retention import RetentionSettings, forget_expired
from core.settings import Environment


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTKEEPER_HOME", str(tmp_path))


def leave(path, hours_old=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("made from someone's words")
    for each in (path, path.parent):
        os.utime(each, (time.time() - hours_old * 3600,) * 2)
    return path


def test_erasing_clears_vectors_and_abandoned_copies_but_no_model_or_upload(shift, tmp_path):
    shift.post("ash")
    leave(Environment().evaluation_cache / "readings.npz")
    leave(tmp_path / "models" / "evaluation" / "readings.npz")
    leave(tmp_path / "uploads" / "killed" / "posts.csv", hours_old=3)
    model = leave(tmp_path / "models" / "built" / "model.onnx", hours_old=3)
    with scratch_folder(shift.store.environment) as folder:
        in_use = leave(folder / "posts.csv")
        erase_author(shift.store, shift.admin, "ash")
        [register] = (tmp_path / "erasures").iterdir()
        assert {path for path in tmp_path.rglob("*") if path.is_file()} == {model, in_use, register}


def test_an_erasure_that_cannot_clear_them_says_so_and_can_be_run_again(shift):
    shift.post("ash")
    obstacle = leave(Environment().evaluation_cache)
    with pytest.raises(UnavailableError, match="Cannot clear the folder"):
        erase_author(shift.store, shift.admin, "ash")
    obstacle.unlink()
    assert erase_author(shift.store, shift.admin, "ash") == 1


def test_retention_clears_old_vectors_and_all_once_a_message_expires(shift):
    shift.post("ash", created_at=shift.now - timedelta(days=1))
    shift.configure(RetentionSettings(keep_days=2))
    cache = Environment().evaluation_cache
    old, new = leave(cache / "old.npz", hours_old=72), leave(cache / "new.npz")
    assert (forget_expired(shift.store), old.exists(), new.exists()) == (0, False, True)
    shift.wait(hours=25)
    assert (forget_expired(shift.store), new.exists()) == (1, False)
