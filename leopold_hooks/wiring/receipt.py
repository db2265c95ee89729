"""What `init` changed, so that `uninstall` can put it back to the byte.

It lives in the git directory, which all projects of a repository share. Its paths are relative
to that directory, so that they survive a move.
"""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from leopold_hooks.store.files import write_json
from leopold_hooks.wiring.edits import Edit, blaming, read_text
from leopold_hooks.wiring.site import Site

Change = Callable[[str], str]


class Receipt:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._path = site.common_dir / "leopold" / "wiring.json"
        self._project = self._key(Path(site.project.root))
        try:
            kept = json.loads(self._path.read_bytes())
            files, projects = dict(kept["files"]), dict(kept["projects"])
        except (OSError, ValueError, KeyError, TypeError):
            kept, files, projects = {}, {}, {}
        self._files: dict[str, dict[str, str | None]] = files  # the text before and after
        self._projects: dict[str, list[str]] = projects  # the files on which each relies
        self.installed_pre_commit = kept.get("installed_pre_commit") is True

    def _key(self, path: Path) -> str:
        return os.path.relpath(path, self._site.common_dir)

    def _others(self) -> dict[str, list[str]]:
        return {
            project: files
            for project, files in self._projects.items()
            if project != self._project and (self._site.common_dir / project).is_dir()
        }

    @property
    def has_other_projects(self) -> bool:
        return bool(self._others())

    def is_shared(self, path: Path) -> bool:
        """Whether another project relies on our lines in the file."""
        return any(self._key(path) in files for files in self._others().values())

    def has_changed(self, path: Path) -> bool:
        return self._key(path) in self._files

    def _without_ours(self, path: Path, text: str | None, remove: Change) -> str | None:
        known = self._files.get(self._key(path))
        if known and known["after"] == text:
            return known["before"]
        rest = text and remove(text)
        return text if rest == text else rest or None

    def adding(self, path: Path, add: Change, remove: Change) -> Edit:
        """The edit that adds our lines. It is noted here, and kept by `save`."""
        text = read_text(path)
        with blaming(path):
            edit = Edit(path, text, add(text or ""))
            if edit.after != text:
                before = self._without_ours(path, text, remove)
                self._files[self._key(path)] = {"before": before, "after": edit.after}
        relied_on = self._projects.setdefault(self._project, [])
        if self._key(path) not in relied_on:
            relied_on.append(self._key(path))
        return edit

    def removing(self, path: Path, remove: Change) -> Edit:
        text = read_text(path)
        with blaming(path):
            return Edit(path, text, self._without_ours(path, text, remove))

    def is_as_found(self, edit: Edit) -> bool:
        """Whether the edit leaves the file just as `init` found it."""
        return self._files.get(self._key(edit.path), {}).get("before") == edit.after

    def save(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        self._path.touch(0o600)  # a client's settings may hold secrets
        self._projects.setdefault(self._project, [])
        self._write()

    def forget(self, paths: Iterable[Path]) -> None:
        """Strikes out this project, and these files."""
        self._projects = self._others()
        for path in paths:
            self._files.pop(self._key(path), None)
        if self._projects:
            self._write()
        else:
            Edit(self._path, None, None).apply()

    def _write(self) -> None:
        kept = {"version": 1, "projects": self._projects, "files": self._files}
        write_json(str(self._path), {**kept, "installed_pre_commit": self.installed_pre_commit})
