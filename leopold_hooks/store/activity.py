"""What an item's agents said and ran, and what that printed."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from leopold_hooks.parsing.secrets import mask_secrets, secret_values
from leopold_hooks.store.journal import append_row, timestamp
from leopold_hooks.store.run_folder import RunFolder

LONGEST_TEXT = 4000


def masked_ends(text: str) -> str:
    """Mask a text, and cut out its middle if it is long: a command's verdict comes last."""
    text, half = mask_secrets(text, secret_values(os.environ)), LONGEST_TEXT // 2
    return text if len(text) <= LONGEST_TEXT else f"{text[: half - 3]}\n…\n{text[-half:]}"


@dataclass(frozen=True)
class ActivityLog:
    """The log of one item, as its worker or one of its reviewers writes to it."""

    folder: RunFolder
    index: int
    key: str
    role: Literal["worker", "reviewer", "check"] = "worker"

    def append(self, kind: str, text: str) -> None:
        row = {"ts": timestamp(), "role": self.role, "type": kind, "text": masked_ends(text)}
        with suppress(OSError):  # the work matters more than its log
            append_row(str(self.folder.log_path(self.key, "activity")), row)
