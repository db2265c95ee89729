"""The page in a real headless Chromium."""

import re
import threading

import pytest
from playwright.sync_api import expect

from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal, write_proposals
from tests.support.agents import by_item, report, verdict
from tests.support.box import clean_environment
from tests.support.clients import connect
from tests.support.model import ScriptedModel, Shell
from tests.support.provider import ScriptedProvider, answers, configure, score
from tests.support.runs import MIGRATION, running_driver
from tests.watch.support import CHROMIUM, IS_CI, MARKUP, chain, chromium, watching

PATIENCE = 60
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        (pytest.fail if IS_CI else pytest.skip)("These tests need `chromium` on the PATH.")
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
def page(box, tab):
    box.plan(MIGRATION)
    with watching(box) as url:
        tab.goto(url)
        expect(tab.locator(".node")).to_have_count(7)
        yield tab


def node(page, index):
    return page.locator(f'.node[data-index="{index}"]')


def expect_states(page, states):
    expect(page.locator(".node .state")).to_have_text(states.split())


def expect_words(panel, *phrases):
    for phrase in phrases:
        expect(panel).to_contain_text(phrase)


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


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
    expect_words(page.locator("header"), "Not running")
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
    for index, part in ((1, "pre"), (2, "h2"), (2, "li")):
        node(page, index).click()
        expect(page.locator(f"#item {part}")).to_have_text(MARKUP)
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
        expect(node(page, index)).to_be_in_viewport(ratio=1)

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
        for state in ("open", "running", "waiting", "done", "failed"):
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


def test_it_loads_only_its_own_files_and_says_when_the_server_is_gone(box, tab):
    box.plan("- [x] a\n")
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    with watching(box) as url:
        tab.goto(url)
        expect_states(tab, "done")
        expect(tab.locator("#offline")).to_be_hidden()
    expect(tab.locator("#offline")).to_be_visible()
    expect_states(tab, "done")
    assert all(address.startswith(url) for address in asked)
