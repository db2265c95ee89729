from tests.support.box import CHECKOUT


def test_the_demo_shows_both_refusals_and_both_branches(box):
    done = box.run(CHECKOUT / "scripts/demo", timeout=400)
    _, _, commit, push, success, rollback, tasks = done.stdout.split("\n== ")
    assert "error[dangling-edge]" in commit + done.stderr
    assert "(push)" in push
    assert "`npm publish` scored 3 of 3" in push
    assert success.endswith("users: email, locale\n")
    assert "UNIQUE constraint failed" in rollback
    assert rollback.endswith("users: email\n")
    assert "tasks.md: 3 tasks, 0 done, and 1 optional\nRead as section" in tasks
