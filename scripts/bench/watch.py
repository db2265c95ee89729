"""Measures the page in headless Chromium, and `graph --svg`.

Usage: .venv/bin/python -m scripts.bench.watch
"""

import json
import statistics
import tempfile
import time
import urllib.request
from itertools import count, islice
from pathlib import Path

from tests.support.box import Box, clean_environment
from tests.watch.support import chain, chromium, watching

ITEMS, EVENTS = 500, 100_000
LOG = ".leopold/events.jsonl"
PAN = """async () => {
  const started = performance.now();
  for (let frame = 0; frame < 60; frame++) {
    document.getElementById("canvas").dispatchEvent(new WheelEvent("wheel", { deltaY: 20 }));
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - started) / 60;
}"""


def events():
    for number in count():
        item = {"item": f"Step {number % ITEMS + 1}", "index": number % ITEMS + 1}
        yield {"event": "item_start", **item, "effort": "high"}
        yield {"event": "decision_asked", "questions": ["destructive"]}
        yield {"event": "decision_answered", "question": "destructive", "elapsed_ms": number % 90}
        yield {"event": "guard_block", "command": f"git push {number}", "reason": "Locked. " * 30}
        yield {"event": "review", **item, "round": 1, "findings": ["app.py: it has no test"]}


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure_server(box, event_count):
    """The first answer, and the usual one after a new event."""
    box.plan(chain(ITEMS))
    rows = (json.dumps(event) + "\n" for event in events())
    log = box.write(LOG, "".join(islice(rows, event_count)))
    with watching(box) as server, log.open("a", buffering=1) as file:

        def answer():
            file.write(next(rows))
            return seconds(lambda: urllib.request.urlopen(server.url + "overview").read())

        first, usual = answer(), statistics.median(answer() for _ in range(101))
    print(f"{event_count:,} events: first answer {first:.2f} s, later ones {usual * 1e3:.1f} ms")
    return usual


def measure_page(box):
    with watching(box) as server, chromium(box.env) as browser:
        page = browser.new_page()

        def until(selector, action):
            return seconds(lambda: (action(), page.wait_for_selector(selector, state="attached")))

        opened = until(".node[data-state=open]", lambda: page.goto(server.url))
        chosen = until("#item h2", lambda: page.keyboard.press("End"))
        ticked = until(
            '.node[data-state="done"]', lambda: box.plan(chain(ITEMS).replace("[ ]", "[x]", 1))
        )
        print(f"page: opens in {opened:.2f} s, an item in {chosen:.2f} s, a tick in {ticked:.2f} s")
        print(f"panning: {page.evaluate(PAN):.0f} ms a frame")


def measure_svg(box, item_count):
    box.plan(chain(item_count))
    return min(seconds(lambda: box.leopold("graph", "--svg")) for _ in range(2))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        box = Box(Path(scratch, "app"), clean_environment(Path(scratch)))
        short, long = (measure_server(box, size) for size in (EVENTS // 100, EVENTS))
        print(f"a log 100 times as long: x{long / short:.2f} for each later answer")
        measure_page(box)
        few, many = (measure_svg(box, size) for size in (ITEMS, 20 * ITEMS))
        print(f"graph --svg: {few:.2f} s for 500 items, {many:.2f} s for 10,000: x{many / few:.1f}")


if __name__ == "__main__":
    main()
