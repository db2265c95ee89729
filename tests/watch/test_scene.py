import json
import shutil

import pytest

from leopold_hooks.morning.account import REFUSALS_KEPT
from leopold_hooks.store import following
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal, write_proposals
from leopold_hooks.watch import scene as scene_module
from leopold_hooks.watch.item import diff_view
from leopold_hooks.watch.scene import Scene
from tests.support.box import CHECKOUT
from tests.support.runs import states

LOG = ".leopold/events.jsonl"
FORK = """\
- [ ] @tool echo API_TOKEN=hunter2hunter2; exit 3
      @on exit=0 -> 2
      @on fail -> 3
- [ ] (after: 1) @tool echo ship
- [ ] (after: 1) @tool echo undo
"""


@pytest.fixture
def project(box):
    box.plan("- [ ] One\n- [ ] (after: 1) Two\n")
    return Project(str(box.root))


@pytest.fixture
def scene(project):
    return Scene(project)


def spy(monkeypatch, module, name):
    """What each call of the real function returned."""
    results, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: results.append(real(*given)) or results[-1])
    return results


def refused(scene):
    return [refusal["command"] for refusal in scene.overview()["refusals"]]


def block(command):
    return json.dumps({"event": "guard_block", "command": command}) + "\n"


def test_states_and_routes_are_the_routers(box, scene):
    box.plan(FORK)
    assert scene.overview()["fates"] == {}
    box.leopold("run")
    overview = scene.overview()
    assert overview["states"] == states(box) == ["failed", "skipped", "done"]
    assert overview["fates"] == {"1>2": "untaken", "1>3": "taken"}
    item = scene.item(1)
    assert [route["taken"] for route in item["routes"]] == [False, True]
    assert item["emitted"] == {"exit": "3"}
    assert item["output"].startswith("API_TOKEN=") and "hunter2" not in item["output"]


def test_a_route_that_did_not_fire_is_dimmed_unless_it_is_also_the_way_on(box, scene):
    box.plan("- [x] a\n  @on fail -> 2\n  @on fail -> 3\n- [ ] (after: 1) b\n- [ ] c\n")
    assert scene.overview()["fates"] == {"1>3": "untaken"}


def test_only_what_changed_is_redone(box, project, scene, monkeypatch):
    box.plan("- [ ] Drawn by no other test\n")
    boards = spy(monkeypatch, scene_module, "current_board")
    pictures = spy(monkeypatch, scene_module, "draw")
    scene.overview()
    log_event(project, "guard_block", command="git push")
    assert (refused(scene), len(boards), len(pictures)) == (["git push"], 1, 1)
    box.plan("- [x] Drawn by no other test\n")
    assert (scene.overview()["states"], len(boards), len(pictures)) == (["done"], 2, 1)
    box.plan("- [x] Reworded\n")
    assert (scene.overview()["states"], len(boards), len(pictures)) == (["done"], 3, 2)


def test_no_row_is_read_twice_and_a_half_written_one_waits(box, scene, monkeypatch):
    reads = spy(monkeypatch, following, "read_rows")
    log = box.write(LOG, block("a") + block("b")[:20])
    assert refused(scene) == refused(scene) == ["a"]
    with log.open("a") as file:
        file.write(block("b")[20:])
    assert refused(scene) == refused(scene) == ["b", "a"]
    assert [row["command"] for rows, _ in reads for row in rows] == ["a", "b"]


@pytest.mark.parametrize("commands", ["", "x", "xy", "xyz"])
@pytest.mark.parametrize("is_moved_away", [False, True])
def test_a_log_that_starts_over_is_followed_from_its_start(box, scene, commands, is_moved_away):
    log = box.write(LOG, block("a") + block("b"))
    assert refused(scene) == ["b", "a"]
    if is_moved_away:
        log.rename(log.with_suffix(".old"))
    if commands or not is_moved_away:
        box.write(LOG, "".join(map(block, commands)))
    assert refused(scene) == [*reversed(commands)]


@pytest.mark.parametrize("value", [None, 7, 10**400, float("nan"), "\ud800", [1, None], {"a": []}])
def test_fields_of_any_type_give_valid_json(box, scene, value):
    names = "run_start decision_asked decision_answered decision_failed guard_block decision_denied"
    names += " tool_refused item_start review persona_decision item_done"
    keys = "ts plan item index command reason score questions question elapsed_ms findings round"
    rows = [
        dict.fromkeys(keys.split(), value) | {"event": name} for name in [*names.split(), value]
    ]
    box.write(LOG, "\n".join(["not json", "[]", *map(json.dumps, rows)]))
    overview = json.loads(json.dumps(scene.overview(), allow_nan=False))
    is_another_plan = isinstance(value, str)
    assert overview["refusal_count"] == (0 if is_another_plan else 2)
    assert overview["meters"]["calls"] == 1


def test_a_refusal_that_is_logged_twice_is_shown_once(project, scene):
    log_event(project, "decision_denied", command="wipe", score=2.9, detail="scored 2.9 of 3")
    log_event(project, "permission_decided", command="wipe", decision="deny", reason="Refused")
    log_event(project, "permission_decided", command="make", decision="allow")
    log_event(project, "guard_block", command="git push", rule="push", reason="locked")
    log_event(project, "tool_refused", command="git push", reason="locked")
    log_event(project, "guard_block", rule="force", hook="pre-push", ref="refs/heads/main")
    for _ in range(2):
        log_event(project, "permission_decided", command="curl", decision="deny", reason="sandbox")
    assert [(r["rule"], r["command"], r["score"]) for r in scene.overview()["refusals"]] == [
        *[("permission", "curl", None)] * 2,
        ("force", "pre-push refs/heads/main", None),
        ("push", "git push", None),
        ("score", "wipe", 2.9),
    ]


def test_the_latest_refusals_are_kept_and_all_are_counted(box, scene):
    box.write(LOG, "".join(block(str(number)) for number in range(200)))
    assert refused(scene) == [str(number) for number in range(199, 199 - REFUSALS_KEPT, -1)]
    assert scene.overview()["refusal_count"] == 200


def test_meters_count_only_what_this_run_asked(project, scene):
    log_event(project, "decision_failed", question="effort", reason="no_provider")
    assert scene.overview()["meters"] is None
    log_event(project, "decision_asked", questions=["effort", "cosmetic", "irreversible"])
    log_event(project, "decision_answered", question="effort", threshold_fired="act", elapsed_ms=30)
    log_event(project, "decision_failed", question="cosmetic")
    log_event(project, "decision_answered", question="irreversible", threshold_fired="floor")
    log_event(project, "decision_asked", questions=["kind"])
    log_event(project, "decision_answered", question="kind", threshold_fired="act", elapsed_ms=50)
    assert scene.overview()["meters"] == {"calls": 2, "fallback_rate": 0.5, "median_ms": 40}
    log_event(project, "run_start")
    assert scene.overview()["meters"] is None


def findings(scene, index):
    scene.overview()
    return [finding for review in scene.item(index)["reviews"] for finding in review["findings"]]


def test_notes_follow_their_item_and_end_with_its_record(box, project, scene):
    plan = "- [ ] @tool true\n- [ ] @tool true\n- [ ] @tool echo\n"
    box.plan(plan)
    box.leopold("run")
    for index, text in enumerate(["true", "true", "echo"], 1):
        log_event(project, "review", item=text, index=index, findings=[f"of {index}"])
    assert [findings(scene, index) for index in (1, 2, 3)] == [["of 1"], ["of 2"], ["of 3"]]

    box.plan("- [x] @tool echo\n")
    assert findings(scene, 1) == ["of 3"]
    log_event(project, "item_done", item="echo", index=3)
    box.leopold("run", "--redo", "1")
    assert findings(scene, 1) == []


def test_only_waiting_proposals_are_shown(project, scene):
    assert scene.overview()["proposals"] == []
    rejected = Proposal("planner", "No", id=1, state="rejected")
    write_proposals(project, [rejected, Proposal("triage", "Yes", id=2)])
    assert scene.overview()["proposals"] == [{"name": "P2", "source": "triage", "text": "Yes"}]


@pytest.mark.parametrize(
    ("name", "content", "message", "is_drawn"),
    [
        ("PLAN.md", b"- [ ] a\n  @on fail -> 9\n", "PLAN.md:2: item 1", True),
        ("PLAN.md", b"Just prose\n", "The plan has no items", True),
        ("PLAN.md", "- [ ] a\n".encode("utf-16"), "not UTF-8", False),
        ("GUARDRAILS.md", b"on_failure: maybe\n", "GUARDRAILS.md:1", False),
        ("proposals.json", b"{", "proposals.json", True),
    ],
)
def test_a_broken_file_is_named_until_it_is_mended(box, scene, name, content, message, is_drawn):
    path = box.write(f".leopold/{name}", content)
    (problem,) = scene.overview()["problems"]
    assert message in problem
    assert (scene.picture() is not None) == is_drawn
    path.unlink()
    box.plan("- [ ] a\n")
    assert (scene.overview()["problems"], scene.item(1)["text"]) == ([], "a")


def test_a_run_of_the_first_release_is_shown_whole(box):
    shutil.copytree(CHECKOUT / "tests/stored/v1/paused", box.root / ".leopold")
    scene = Scene(Project(str(box.root)))
    overview = scene.overview()
    assert (overview["problems"], overview["phase"]) == ([], "paused")
    assert overview["states"] == ["done", "failed", "skipped", "done", "failed", "waiting", "open"]
    assert "+made" in diff_view(*scene.changes(1))["text"]
    assert scene.item(5)["output"].startswith("<error: ")
