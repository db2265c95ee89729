"""`bus.json`: the signals. It belongs to the plan that ran last; the others' wait in `runs/`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from leopold_hooks.parsing.signals import key_problem, value_problem
from leopold_hooks.store.files import Json, keep_corrupt, write_json
from leopold_hooks.store.journal import log_event, timestamp
from leopold_hooks.store.run_folder import DEFAULT_PLAN, RunFolder

BUS = "bus.json"
MAX_SIGNALS = 128
MAX_BYTES = 64 * 1024


def _read(path: Path) -> Json | None:
    """None for a corrupt file."""
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        return None
    is_bus = isinstance(document, dict) and isinstance(document.get("signals", {}), dict)
    return document if is_bus else None


def _value(entry: object) -> str:
    value = entry.get("value") if isinstance(entry, dict) else entry
    return value if isinstance(value, str) else json.dumps(value)


class Bus:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._path = Path(folder.project.path(BUS))
        current = _read(self._path)
        self._is_corrupt = current is None
        self._holder = str(current.get("plan", DEFAULT_PLAN)) if current else None
        ours = current if self._holder == folder.plan else _read(folder.path / BUS)
        self._document: Json = {"version": 1, "signals": {}, "decisions": [], **(ours or {})}

    @property
    def signals(self) -> dict[str, str]:
        return {key: _value(entry) for key, entry in self._document["signals"].items()}

    def signals_by(self, index: int) -> dict[str, str]:
        """The signals that this item wrote, or that name no writer."""
        return {
            key: _value(entry)
            for key, entry in self._document["signals"].items()
            if not isinstance(entry, dict) or entry.get("by", index) == index
        }

    def refusals(self, signals: Mapping[str, str], index: int) -> dict[str, str]:
        """The signals that do not fit, each with the reason."""
        refused: dict[str, str] = {}
        accepted: dict[str, str] = {}
        for key, value in signals.items():
            grown = self._with(accepted | {key: value}, index)
            if problem := key_problem(key) or value_problem(value):
                refused[key] = problem
            elif len(grown["signals"]) > MAX_SIGNALS:
                refused[key] = f"the bus holds at most {MAX_SIGNALS} keys"
            elif len(json.dumps(grown, indent=2)) >= MAX_BYTES:
                refused[key] = f"the bus holds at most {MAX_BYTES // 1024} KiB"
            else:
                accepted[key] = value
        return refused

    def write(self, signals: Mapping[str, str], index: int) -> None:
        if signals:
            self._save(self._with(signals, index))

    def withdraw(self, keys: set[str]) -> None:
        entries = self._document["signals"]
        if keys & entries.keys():
            rest = {key: entry for key, entry in entries.items() if key not in keys}
            self._save(self._document | {"signals": rest})

    def park(self) -> None:
        """Move `bus.json` into the run folder of the plan that it belongs to."""
        if self._holder is not None:
            home = RunFolder(self._folder.project, self._holder).path
            home.mkdir(parents=True, exist_ok=True)
            os.replace(self._path, home / BUS)
            self._holder = None

    def _with(self, signals: Mapping[str, str], index: int) -> Json:
        added = {key: {"value": v, "by": index, "at": timestamp()} for key, v in signals.items()}
        entries = self._document["signals"] | added
        return self._document | {"plan": self._folder.plan, "signals": entries}

    def _save(self, document: Json) -> None:
        if self._is_corrupt:
            log_event(self._folder.project, "bus_corrupt", kept=keep_corrupt(str(self._path)))
            self._is_corrupt = False
        if self._holder != self._folder.plan:
            self.park()
        write_json(str(self._path), document)
        self._document, self._holder = document, self._folder.plan
