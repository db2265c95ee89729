import shutil
from pathlib import Path

from tests.support.scripted import Night


def test_a_stored_activity_log_is_printed(box):
    box.plan("- [ ] Work\n")
    Night(box).run(review=False)
    (log,) = box.root.glob(".leopold/runs/plan/logs/*.activity")
    shutil.copy(Path(__file__).parent / "v2/sessions/item.activity", log)

    printed = box.leopold("logs", "1").stdout
    assert all(text in printed for text in ("make test", "12 passed", "Nothing blocks it."))
