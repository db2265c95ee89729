"""Every later release must open this queue. Never write the sample again."""

import json
from pathlib import Path

SAMPLE = Path(__file__).parent / "v1/leopold/proposals.json"
QUEUE = ".leopold/proposals.json"
PLAN = "- [ ] Added since\n- [x] Start\n- [ ] @work search: Find where sessions are stored\n"


def test_a_queue_of_the_first_format_opens_and_keeps_unknown_fields(box):
    box.plan(PLAN)
    box.write(QUEUE, SAMPLE.read_text().replace('"id": 2,', '"id": 2, "priority": 7,'))
    assert "rejected: No new services" in box.leopold("proposals", "--all").stdout

    box.leopold("promote", "--all")

    assert box.read(".leopold/PLAN.md") == (
        f"{PLAN}- [ ] (after: 3) @work coder: Add an expiry to #E3.summary\n"
        "- [ ] (after: 2) Tidy up\n"
    )
    assert json.loads(box.read(QUEUE))["proposals"][1]["priority"] == 7
