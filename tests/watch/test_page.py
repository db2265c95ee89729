"""The page in a real headless Chromium."""

import re
import signal
import subprocess
import sys
import threading
from itertools import combinations

import pytest
from playwright.sync_api import expect

from leopold_hooks.harness.session import Action, Reply
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal, write_proposals
from tests.support.agents import by_item, report, verdict
from tests.support.box import CHECKOUT, clean_environment
from tests.support.clients import connect
from tests.support.model import ScriptedModel, Shell
from tests.support.provider import ScriptedProvider, answers, configure, score
from tests.support.runs import MIGRATION, running_driver
from tests.support.scripted import Night, turn
from tests.watch.support import (
    CHROMIUM,
    MARKUP,
    PATIENCE,
    chain,
    chromium,
    expect_states,
    expect_words,
    node,
    part,
    require,
    serving,
    style,
    tries,
    tunnel,
    until,
    watching,
)

expect.set_options(timeout=1000 * PATIENCE)
OTHER_PLAN = "docs/other.md"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require(CHROMIUM, "chromium")
    with chromium(clean_environment(tmp_path_factory.mktemp("browser"))) as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """Fails the test if a script breaks, or the page goes against its own policy."""
    faults = []
    with browser.new_page(viewport={"width": 1360, "height": 860}) as tab:
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda note: "Security Policy" in note.text and faults.append(note.text))
        yield tab
    assert faults == []


@pytest.fixture
def url(box):
    box.plan(MIGRATION)
    with serving(box) as server:
        yield server.url


@pytest.fixture
def page(url, tab):
    tab.goto(url)
    expect(tab.locator(".node")).to_have_count(7)
    return tab


@pytest.mark.clients
def test_a_live_run(box, page):
    item, run, may_end = page.locator("#item"), page.locator("#run"), threading.Event()
    expect_states(page, "open " * 7)
    expect(run).not_to_contain_text("Decision meters")

    box.write("migrate.sh", "echo the table is altered\n")
    box.env["LEOPOLD_DECISIONS_TIMEOUT_MS"] = "60000"
    decision = "```leopold-decision\nDECISION: backfill with en\nREVERSAL: set it to NULL\n```"
    script = {
        1: [
            Shell("git commit -am wip"),
            Shell("sh wipe.sh"),
            Shell("echo up > column.sql"),
            report("needs-decision", decision_needed="What do old rows get?"),
            report(prose=decision),
        ],
        3: [lambda _: may_end.wait(PATIENCE) and report(signals="migrated=true")],
    }

    def judge(body):
        return answers(destructive=score(2.9 if "wipe" in body["state"]["command"] else 1))

    respond = by_item(script, [verdict("it has no down step")])
    with ScriptedProvider(judge) as provider, ScriptedModel(respond) as model:
        configure(box, provider, "permission")
        box.commit()
        connect(box, model)
        with running_driver(box, "--harness", "claude") as driver:
            expect_states(page, "done done running open open open open")
            expect_words(page.locator("header"), "2 done", "Running · git is locked")
            expect_words(run, "Refusals (2)", "git commit -am wip", "score 2.9", "sh wipe.sh")
            expect_words(run, "Decision meters", "0% fell back", "ms median", "tokens")
            node(page, 1).click()
            expect_words(item, "a fresh database", "it has no down step", "Round 2 passed")
            expect_words(item, "backfill with en", "set it to NULL")
            node(page, 2).click()
            expect_words(item, "the table is altered", "emitted exit=0", "item 3 taken")
            item.get_by_role("button", name="item 3").click()
            expect_words(item, "may emit migrated=true")
            may_end.set()
            expect_words(item, "emitted migrated=true")
            assert driver.wait(PATIENCE) == 0

    expect_states(page, "done done done done skipped done done")
    expect_words(page.locator("header"), "Finished")
    expect(page).to_have_title("Finished 6/6 · app · leopold watch")
    taken, untaken = (page.locator(f'[data-from="2"][data-to="{to}"] .line') for to in (3, 5))
    assert (style(taken, "strokeWidth"), style(untaken, "strokeWidth")) == ("2.6px", "1.4px")
    assert float(style(node(page, 5), "opacity")) < float(style(node(page, 4), "opacity"))


def test_an_item_that_waits_for_the_person(box, page):
    box.plan("- [ ] @human Ship it?\n")
    box.leopold("run", "--ask", status=3)
    expect_states(page, "waiting")
    expect_words(page.locator("#run"), "leopold answer 1")
    box.leopold("answer", "1", "--note", "On Monday")
    node(page, 1).click()
    expect_states(page, "done")
    expect_words(page.locator("#item"), "On Monday")


def test_text_stays_text(box, page):
    project = Project(str(box.root))
    box.write("markup.txt", MARKUP)
    box.plan(f"- [ ] @tool cat markup.txt\n- [x] {MARKUP}\n  @scenario {MARKUP}\n")
    box.leopold("run")
    log_event(project, "guard_block", command=MARKUP, reason=MARKUP, rule=MARKUP, ts=MARKUP)
    write_proposals(project, [Proposal("triage", MARKUP, id=1)])
    expect_states(page, "done done")
    expect(page.locator("#run article", has_text=MARKUP)).to_have_count(2)
    for index, tag in ((1, "pre"), (2, "h2"), (2, "li")):
        node(page, index).click()
        expect(page.locator(f"#item {tag}")).to_have_text(MARKUP)
    expect(page.locator("body img, body script")).to_have_count(0)


def test_the_keyboard_reaches_everything(box, page):
    box.plan(chain(60))
    expect(node(page, 60)).to_be_attached()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="1. true, open")).to_be_focused()
    for key, index in [("Enter", 1), ("ArrowDown", 2), ("End", 60), ("ArrowUp", 59), ("n", 1)]:
        page.keyboard.press(key)
        expect(page.locator("#item .heading")).to_contain_text(f"Item {index} ·")
        expect(node(page, index)).to_be_focused()
        expect(node(page, index)).to_be_in_viewport(ratio=0.99)

    before = node(page, 1).bounding_box()
    page.keyboard.press("Shift+ArrowDown")
    assert node(page, 1).bounding_box()["y"] == pytest.approx(before["y"] - 80, abs=1)
    page.keyboard.press("+")
    assert node(page, 1).bounding_box()["width"] > before["width"]
    page.keyboard.press("0")
    expect(node(page, 60)).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect_words(page.locator("#item"), "Choose an item")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Zoom out")).to_be_focused()


def test_the_mouse_pans_and_zooms_and_an_edit_keeps_the_view(box, page):
    def middle():
        found = node(page, 2).bounding_box()
        return found["x"] + found["width"] / 2, found["y"] + found["height"] / 2

    x, y = middle()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 40, steps=4)
    page.mouse.up()
    assert middle() == pytest.approx((x + 60, y + 40), abs=1)
    expect(page.locator("[aria-current]")).to_have_count(0)

    svg = page.locator("#canvas svg")
    view = svg.get_attribute("style")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(svg).not_to_have_attribute("style", view)
    box.plan(MIGRATION.replace("Roll", "Take"))
    expect_words(node(page, 5), "Take")
    assert node(page, 2).bounding_box()["width"] > 300
    assert middle() == pytest.approx((x + 60, y + 40), abs=2)


def luminance(colour):
    shares = [int(channel) / 255 for channel in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (((share + 0.055) / 1.055) ** 2.4 for share in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_every_state_can_be_read_in_light_and_dark(page):
    first = node(page, 1)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for state in ("open", "running", "waiting", "done", "failed", "handled"):
            first.evaluate("(node, state) => node.dataset.state = state", state)
            ground = luminance(style(first.locator(".shape"), "fill"))
            assert (ground > 0.5) == (scheme == "light")
            for words in (".state", ".kind"):
                dark, light = sorted([ground, luminance(style(first.locator(words), "fill"))])
                assert (light + 0.05) / (dark + 0.05) >= 4.5  # WCAG's contrast for small text


def test_a_missing_or_broken_plan_shows_its_message(box, page):
    problems = page.locator("#problems")
    node(page, 7).click()
    (box.root / ".leopold/PLAN.md").unlink()
    expect_words(problems, "No plan at")
    expect(page.locator(".node")).to_have_count(0)
    box.plan("- [ ] a\n  @on fail -> 9\n")
    expect_words(problems, "routes to item 9, which does not exist")
    expect_states(page, "open")
    box.plan("- [x] a\n")
    expect(problems).to_be_empty()


def test_a_broken_or_deleted_plan_of_another_name_gets_a_hint_for_that_file(box, page):
    problems = page.locator("#problems")
    box.write(OTHER_PLAN, "- [ ] @tool true\n")
    Night(box, plan=OTHER_PLAN).run()
    box.write(OTHER_PLAN, "- [ ] a\n  @on fail -> 9\n" * 2)
    expect_words(problems, f"{OTHER_PLAN}:2: item 1")
    expect(part(page, "Next").locator("code")).to_have_text(re.compile(f"--plan .*{OTHER_PLAN}$"))
    (box.root / OTHER_PLAN).unlink()
    expect_words(problems, f"No plan at {OTHER_PLAN}. Put it back")
    expect_words(page.locator("h1"), OTHER_PLAN)
    expect(page.locator(".node")).to_have_count(0)


def expect_silence(page):
    """Within seconds, nothing says any more that the run goes on."""
    expect(page.locator("#offline")).to_be_visible(timeout=15_000)
    expect(page.locator(".activity")).to_have_text("No answer")
    expect(page).to_have_title(re.compile("^No answer"))
    expect_states(page, "running")


def test_the_live_mark_goes_when_the_server_is_suspended_or_ended(box, tab):
    box.plan(f"- [ ] @tool {until('never')}\n")
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    with running_driver(box), watching(box) as server:
        tab.goto(server.url)
        expect(tab).to_have_title("Running 0/1 · app · leopold watch")
        expect_states(tab, "running")
        server.send_signal(signal.SIGSTOP)
        expect_silence(tab)
        server.send_signal(signal.SIGCONT)
        expect(tab.locator(".activity.live")).to_be_visible()
        expect(tab.locator("#offline")).to_be_hidden()
        server.terminate()
        expect_silence(tab)
    assert all(address.startswith(server.url) for address in asked)


def test_a_connection_that_stalls_is_noticed_and_replaced(box, url, tab):
    box.plan(f"- [ ] @tool {until('never')}\n")
    tab.clock.install()
    with running_driver(box) as driver, tunnel(url) as proxy:
        tab.goto(proxy.url)
        expect_states(tab, "running")
        proxy.is_stalled = True
        expect_silence(tab)
        driver.kill()
        proxy.is_stalled = False
        tab.clock.fast_forward(3000)  # to where the page gives the connection up
        expect_words(tab.locator("#notices"), "The driver died")
        expect(tab.locator("#offline")).to_be_hidden()


def test_each_refusal_names_its_item_and_earlier_ones_stand_apart(box, page):
    box.write(OTHER_PLAN, "- [ ] Other\n")
    Night(box, {1: [tries("git push other")]}, plan=OTHER_PLAN).run()
    box.plan("- [ ] Old\n")
    Night(box, {1: [tries("git push old")]}).run()
    box.plan("- [x] Old\n- [ ] A\n- [ ] B\n- [ ] C\n")
    Night(box, {index: [tries("git push")] for index in (2, 3, 4)}).run()
    run = page.locator("#run")
    expect(run.locator("article:visible .go")).to_have_text(["item 4", "item 3", "item 2"])
    expect_words(run, "Refusals (3)")
    run.get_by_text("1 from earlier runs").click()
    run.get_by_role("button", name="item 3").click()
    expect_words(page.locator("#item"), "Item 3")
    expect(page.locator("#item article p > code").first).to_have_text("git push")
    expect(page.locator("#item article")).to_have_count(1)
    expect(run.get_by_text("git push old")).to_be_visible()
    expect(run).not_to_contain_text("git push other")


def test_a_held_command_is_ready_to_paste_and_a_stash_is_named(box, page):
    box.settings("external: hold\n")
    box.write("web app/package.json", "{}")
    box.plan("- [ ] Build\n- [ ] Release\n- [ ] Tidy\n")
    stashes = turn(shell="echo x >> README.md && git stash push -m half README.md")
    Night(box, {2: [tries("npm publish", "web app")], 3: [stashes]}).run()
    expect_words(part(page, "Stashes left behind"), "Item 3", "half", "git stash show")
    held, folder = part(page, "Held for you"), box.root / "web app"
    expect_words(held, "item 2", "npm publish", "in app/web app")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    held.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"cd '{folder}' && npm publish"


def test_a_red_check_shows_its_output_beside_the_agents_word_and_the_diff(box, page):
    box.settings("check: ! grep -H --color=always TODO README.md\n")
    box.plan("- [ ] Describe the app\n")
    claim = report(prose="All tests pass")
    work = turn(claim, files={"README.md": f"TODO {MARKUP}\n"})
    Night(box, {1: [work, *[[Action("ran", "make test"), claim]] * 12]}).run()
    expect_states(page, "failed")
    node(page, 1).click()
    expect_words(part(page, "Checks"), "exit 1")
    expect(part(page, "Checks").locator("pre")).to_have_text(f"README.md:TODO {MARKUP}")
    expect_words(part(page, "Activity"), "$ make test")
    changes = part(page, "Changes")
    expect(changes.locator(".file, .removed, .added")).to_have_text(
        ["README.md", "-An app.", f"+TODO {MARKUP}"]
    )


RATE_LIMITED_NIGHT = """
import os
from leopold_hooks.harness.session import Reply
from tests.support.box import Box
from tests.support.scripted import Night
Night(Box(os.getcwd(), os.environ), {2: [Reply(fault="rate_limit", retry_after=600)]}).run()
"""


def test_it_says_why_the_run_has_stopped_or_waits(box, page):
    notices = page.locator("#notices")
    box.plan("- [ ] One\n- [ ] Two\n")
    Night(box, {1: [Reply(fault="auth", detail="401 invalid x-api-key")]}).run()
    expect_words(notices, "Stopped at", "is refused: 401 invalid x-api-key")
    expect(page).to_have_title(re.compile("^Stopped 0/2"))
    Night(box).run(max_iterations=1)
    expect_words(notices, "Paused at", "max_iterations")

    env = box.env | {"PYTHONPATH": str(CHECKOUT)}
    night = subprocess.Popen([sys.executable, "-c", RATE_LIMITED_NIGHT], cwd=box.root, env=env)
    try:
        expect(notices).to_have_text(re.compile(r"^Item 2 waits out a rate limit\. Its next try"))
        expect(page).to_have_title(re.compile("^Waiting 1/2"))
    finally:
        night.kill()
        night.wait()


def test_a_growing_output_is_followed_plain_and_masked(box, page):
    box.write(
        "count.sh",
        f"printf '\\033[32m%s\\033[0m\\n' $DEPLOY_TOKEN $(seq 200); {until('more')}\n"
        f"seq 201 400; {until('most')}; seq 401 9000; {until('never')}\n",
    )
    box.plan("- [ ] @tool sh count.sh\n")
    box.env["DEPLOY_TOKEN"] = "correct-horse-battery"  # which the server does not have
    output = part(page, "Output").locator("pre")
    below = "box => box.scrollHeight - box.scrollTop - box.clientHeight"
    with running_driver(box):
        expect_states(page, "running")
        node(page, 1).click()
        expect(output).to_have_text("\n".join(["***", *map(str, range(1, 201))]))
        output.focus()
        box.write("more", "")
        expect_words(output, "400")
        assert output.evaluate(below) < 4 < output.evaluate("box => box.scrollTop")

        output.evaluate("box => box.scrollTop = 100")
        box.write("most", "")
        expect_words(output, "9000")
        assert output.evaluate("box => box.scrollTop") == 100
        expect(output).to_be_focused()
        assert "\n5000\n" in box.read(part(page, "Output").locator("code").inner_text())


def test_now_goes_to_the_real_failure_and_a_handled_one_is_drawn_apart(box, page):
    box.plan("- [ ] @tool false\n  @on fail -> 2\n- [ ] (after: 1) @tool exit 2\n")
    Night(box).run()
    expect_states(page, "handled failed")
    expect(page.locator(".counts .badge")).to_have_text(["1 failed", "1 handled"])
    assert len({style(node(page, index).locator(".shape"), "fill") for index in (1, 2)}) == 2
    page.get_by_role("button", name="Now").click()
    expect_words(page.locator("#item"), "Item 2", "exit=2")


def test_an_edit_keeps_the_running_item_running_and_the_chosen_one_chosen(box, page):
    running, rest = f"- [ ] @tool {until('never')}", "- [ ] @tool echo a\n- [ ] @tool echo b\n"
    heading, chosen = page.locator("#item h2"), page.locator(".node[aria-current]")
    box.plan(f"{running}\n{rest}")
    with running_driver(box):
        expect_states(page, "running open open")
        node(page, 1).click()
        box.plan(f"{running}; echo reworded\n{rest}")
        expect_words(heading, "echo reworded")
        expect_states(page, "running open open")

        node(page, 2).click()
        box.plan(f"{running}\n- [ ] @tool echo new\n{rest}")
        expect(chosen).to_have_attribute("data-index", "3")
        expect_words(page.locator("#item .heading"), "Item 3")
        expect(heading).to_have_text("echo a")
        box.plan(f"{running}\n- [ ] @tool echo new\n{rest.replace('echo a', 'echo c')}")
        expect(heading).to_have_text("echo c")
        box.plan(f"{running}\n- [ ] @tool echo new\n- [ ] @tool echo b\n")
        expect_words(page.locator("#item"), "Choose an item")


def long_plan(ticked):
    lines = ["# Shop"]
    for number in range(1, 41):
        box = "[x]" if number <= ticked else "[ ]"
        lines += [f"## Phase {number // 10 + 1}: Part"] if number % 10 == 1 else []
        lines += [f"- {box} T{number:03} Write the part that", f"  comes as number {number}"]
        lines += [f"  - {box} Test it"]
    return "\n".join([*lines, "## Manual checks", "- [ ] Try it on a phone", "-[ ] Slip", ""])


def test_a_real_plan_has_sections_tasks_whole_sentences_and_a_view_that_follows(box, page):
    box.plan(long_plan(0))
    expect(page.locator(".section")).to_have_text([f"Phase {n}: Part" for n in range(1, 5)])
    expect(page.locator(".node")).to_have_count(40)
    expect_words(page.locator("#reading"), "Read as id", "--shape")
    expect_words(part(page, "Left to you"), "Try it on a phone")
    expect_words(part(page, "Warnings"), ".leopold/PLAN.md:128")
    expect(node(page, 79)).not_to_be_in_viewport()
    box.plan(long_plan(39))
    expect(node(page, 79)).to_be_in_viewport(ratio=0.99)
    assert node(page, 79).locator("text").all_text_contents()[2:] == [
        "T040 Write the part that comes as",
        "number 40",
    ]
    node(page, 79).click()
    expect(page.locator("#item h2")).to_have_text("T040 Write the part that comes as number 40")
    expect(part(page, "Details").locator("pre")).to_have_text("- [ ] Test it")
    page.keyboard.press("ArrowUp")
    expect_words(page.locator("#item .heading"), "Item 77 · work · 2 boxes")

    page.keyboard.press("Shift+ArrowUp")
    box.plan(long_plan(0))
    expect(page.locator(".counts")).to_have_text("40 open")
    expect(node(page, 1)).not_to_be_in_viewport()
    page.keyboard.press("n")
    expect(node(page, 1)).to_be_in_viewport(ratio=0.99)


def test_route_labels_are_whole_and_apart(box, page):
    whens = [f"deployment_region={name}" for name in ("eu-west-frankfurt", "us-east-ohio", "ap")]
    routes = "".join(f"  @on {when} -> {to}\n" for to, when in enumerate(whens, 2))
    box.plan(f"- [ ] Pick\n{routes}" + "- [ ] (after: 1) Ship\n" * 3)
    expect(page.locator(".route text")).to_have_text(whens)
    boxes = [label.bounding_box() for label in page.locator(".route rect").all()]
    for words, frame in zip(page.locator(".route text").all(), boxes, strict=True):
        assert words.bounding_box()["width"] < frame["width"]
    for left, right in combinations(sorted(boxes, key=lambda frame: frame["x"]), 2):
        assert left["x"] + left["width"] < right["x"]
