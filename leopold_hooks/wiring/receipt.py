"""What `init` changed, so that `uninstall` can put it back to the byte.

That of a project lives in the git directory, which all projects of a repository share. Its paths
are relative to that directory, so that they survive a move.
"""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from leopold_hooks.store.files import Json, write_json
from leopold_hooks.wiring.edits import Edit, blaming, read_text
from leopold_hooks.wiring.site import Site

Change = Callable[[str], str]
_RUNNERS = {"pre-commit": "installed_pre_commit", "prek": "installed_prek"}


class Receipt:
    def __init__(self, folder: Path, project_root: Path) -> None:
        self._folder = folder
        self._path = folder / "leopold" / "wiring.json"
        self._project = self._key(project_root)
        try:
            kept = json.loads(self._path.read_bytes())
            files, projects = dict(kept["files"]), dict(kept["projects"])
        except (OSError, ValueError, KeyError, TypeError):
            kept, files, projects = {}, {}, {}
        self._files: dict[str, Json] = files  # the text before and after
        self._projects: dict[str, list[str]] = projects  # the files on which each relies
        #: Those of pre-commit and prek whose script `init` installed.
        self.runners = {runner for runner, key in _RUNNERS.items() if kept.get(key) is True}
        #: The clients that the person named, rather than just has on the PATH.
        self.chosen: list[str] = kept["chosen"] if isinstance(kept.get("chosen"), list) else []

    def note_chosen(self, harnesses: Iterable[str]) -> None:
        self.chosen = list(dict.fromkeys([*self.chosen, *harnesses]))

    def _key(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def _others(self) -> dict[str, list[str]]:
        return {
            project: files
            for project, files in self._projects.items()
            if project != self._project and (self._folder / project).is_dir()
        }

    @property
    def has_other_projects(self) -> bool:
        return bool(self._others())

    @property
    def files(self) -> list[Path]:
        """Those that `init` changed."""
        return [Path(os.path.normpath(self._folder / key)) for key in self._files]

    def is_shared(self, path: Path) -> bool:
        """Whether another project relies on our lines in the file."""
        return any(self._key(path) in files for files in self._others().values())

    def has_changed(self, path: Path) -> bool:
        return self._key(path) in self._files

    def _without_ours(self, path: Path, text: str | None, remove: Change) -> str | None:
        known = self._files.get(self._key(path))
        if known and known["after"] == text:
            before: str | None = known["before"]
            return before
        rest = text and remove(text)
        return text if rest == text else rest or None

    def adding(self, path: Path, add: Change, remove: Change) -> Edit:
        """The edit that adds our lines. It is noted here, and kept by `save`."""
        text = read_text(path)
        with blaming(path):
            edit = Edit(path, text, add(text or ""))
            if edit.after != text:
                first = self._files.get(self._key(path), {"had_folder": path.parent.is_dir()})
                before = self._without_ours(path, text, remove)
                self._files[self._key(path)] = {**first, "before": before, "after": edit.after}
        relied_on = self._projects.setdefault(self._project, [])
        if self._key(path) not in relied_on:
            relied_on.append(self._key(path))
        return edit

    def removing(self, path: Path, remove: Change) -> Edit:
        text = read_text(path)
        with blaming(path):
            rest = self._without_ours(path, text, remove)
        return Edit(path, text, rest, self._files.get(self._key(path), {}).get("had_folder", False))

    def is_as_found(self, edit: Edit) -> bool:
        """Whether the edit leaves the file just as `init` found it."""
        return self._files.get(self._key(edit.path), {}).get("before") == edit.after

    def save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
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
        kept = {
            "version": 1,
            "projects": self._projects,
            "files": self._files,
            "chosen": self.chosen,
        }
        runners = {key: runner in self.runners for runner, key in _RUNNERS.items()}
        write_json(str(self._path), kept | runners)


def project_receipt(site: Site) -> Receipt:
    return Receipt(site.common_dir, Path(site.project.root))
