"""`runs/<plan>/`: the outputs, changes and logs of one plan's items."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from leopold_hooks.atomic import write_atomic
from leopold_hooks.parsing.secrets import mask_secrets, secret_values
from leopold_hooks.parsing.text import plain_lines
from leopold_hooks.store.files import write_json
from leopold_hooks.store.journal import EVENTS
from leopold_hooks.store.project import FOLDER, WORKTREES, Project
from leopold_hooks.store.starter import write_starter

DEFAULT_PLAN = f"{FOLDER}/PLAN.md"
MAX_EXCERPT = 200_000  # bytes of an output that can reach a prompt
_SHOWN = 20_000  # bytes of an output that a person is shown
CUT = "\n…\n"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def plan_name(project: Project, path: str) -> str:
    """How a plan is named in stored files, so that the project can move."""
    return os.path.relpath(os.path.realpath(path), project.root)


def read_excerpt(path: Path, limit: int = MAX_EXCERPT) -> str:
    """A file's text, with its middle cut out if it has more than `limit` bytes."""
    with path.open("rb") as file:
        data = file.read(limit + 1)
        if len(data) <= limit:
            return data.decode(errors="replace")
        file.seek(-(limit // 2), os.SEEK_END)
        ends = (data[: limit // 2], file.read(limit // 2))
    return CUT.join(end.decode(errors="ignore") for end in ends)


def shown_excerpt(path: Path, limit: int = _SHOWN) -> str:
    """An excerpt for a person: no colour codes, no credentials, and no half of one at the cut."""
    if not path.exists():
        return ""
    head, cut, tail = read_excerpt(path, limit).partition(CUT)
    if cut and path.stat().st_size > limit:
        head, tail = re.sub(r"(?<!\S)\S{1,300}\Z", "", head), re.sub(r"^\S{1,300}", "", tail)
    return mask_secrets("\n".join(plain_lines(head + cut + tail)), secret_values(os.environ))


def ensure_ignored(project: Project) -> None:
    """A `.leopold/` that was made by hand would show its run files to git."""
    if not os.path.lexists(project.path(".gitignore")):
        write_starter(project, ".gitignore")


def unique_name(stem: str) -> str:
    now = time.time_ns() // 1_000_000
    return f"{stem}-{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now // 1000))}.{now % 1000:03}Z"


class RunFolder:
    """Items are named by key, never by index, so that an edit to the plan confuses nothing."""

    def __init__(self, project: Project, plan: str) -> None:
        self.project = project
        self.plan = plan
        name = "plan" if plan == DEFAULT_PLAN else f"plan-{_digest(plan)}"
        self.path = Path(project.path("runs", name))
        self.records = self.path / "records.jsonl"
        self.numbered_outputs = self.path / "out"

    def create(self) -> None:
        for name in ("outputs", "out", "logs"):
            (self.path / name).mkdir(parents=True, exist_ok=True)
        self.path.chmod(0o700)
        self.seal()

    def seal(self) -> None:
        """Make each file its owner's alone, like the folder, so that a copy of it is too."""
        files = (Path(folder, name) for folder, _, names in os.walk(self.path) for name in names)
        for file in (*files, Path(self.project.path(EVENTS))):
            with suppress(OSError):
                if not file.is_symlink() and (mode := file.stat().st_mode) & 0o077:
                    file.chmod(mode & 0o700)

    def left_out(self) -> dict[str, str]:
        """The files that were ignored or large when an item began, with their stamps."""
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads((self.path / "left-out.json").read_bytes()))
        return {}

    def save_left_out(self, stamps: dict[str, str]) -> None:
        if stamps != self.left_out():
            write_json(str(self.path / "left-out.json"), stamps)

    def archive(self) -> str | None:
        """Returns the archive's path in the project, if there was anything to archive."""
        if not self.path.exists():
            return None
        archive = self.path.rename(self.path.with_name(unique_name(self.path.name)))
        return os.path.relpath(archive, self.project.root)

    def worktree(self, key: str) -> Path:
        """Named for the plan too: after a crash, only that plan's run can collect its work."""
        return Path(self.project.path(WORKTREES, f"{key}.{self.path.name}"))

    def worktrees(self) -> list[Path]:
        pattern = self.worktree("*")
        return list(pattern.parent.glob(pattern.name))

    def preserved_worktree(self, folder: Path) -> Path:
        """A name for a worktree that is left to the person."""
        return folder.with_name(unique_name(f"{folder.name}.kept"))

    def has_preserved_worktree(self, key: str) -> bool:
        folder = self.worktree(key)
        return any(folder.parent.glob(f"{folder.name}.kept-*"))

    def output_path(self, key: str) -> Path:
        return self.path / "outputs" / key

    def output(self, key: str, limit: int = MAX_EXCERPT) -> str:
        path = self.output_path(key)
        return read_excerpt(path, limit) if path.exists() else ""

    def save_output(self, key: str, text: str) -> None:
        write_atomic(str(self.output_path(key)), text.encode(errors="replace"))
        self.mask_output(key)

    def mask_output(self, key: str) -> None:
        """Keep a copy to be shown. Only the run knows the secrets in its own environment."""
        copy, text = self.log_path(key, "shown"), shown_excerpt(self.output_path(key)).encode()
        if not copy.exists() or copy.read_bytes() != text:
            write_atomic(str(copy), text, durable=False)

    def shown_output(self, key: str) -> str:
        """The output as a person may see it, from any process. The first release kept no copy."""
        copy, output = self.log_path(key, "shown"), self.output_path(key)
        is_copied = copy.exists() and output.exists()
        return shown_excerpt(copy, 2 * _SHOWN) if is_copied else shown_excerpt(output)

    def mark_output_failed(self, key: str, summary: str) -> None:
        """Items that go on regardless read the error first. The whole output moves to the logs."""
        output = self.output(key)
        if self.output_path(key).exists():
            self.output_path(key).replace(self.log_path(key, "failed"))
        self.save_output(key, f"<error: {summary}>\n{output}")

    def number_outputs(self, keys: Iterable[tuple[int, str]]) -> None:
        """Make `$LEOPOLD_OUT/N` the output of the item that is number N now."""
        wanted = {str(index): f"../outputs/{key}" for index, key in keys}
        for link in self.numbered_outputs.iterdir():
            if link.is_symlink() and wanted.get(link.name) == os.readlink(link):
                del wanted[link.name]
            else:
                link.unlink()
        for name, target in wanted.items():
            (self.numbered_outputs / name).symlink_to(target)

    def log_path(self, key: str, what: str) -> Path:
        return self.path / "logs" / f"{key}.{what}"

    def save_changes(self, changes: Sequence[Sequence[str]], packed: bytes) -> str:
        """Files are never rewritten, so a record always finds the changes that it names."""
        name = _digest(json.dumps(changes))
        write_atomic(str(self.path / "changes" / f"{name}.pack"), packed)
        write_json(str(self.path / "changes" / f"{name}.json"), changes)
        return name

    def changes(self, name: str) -> list[list[str]]:
        rows: list[list[str]] = json.loads((self.path / "changes" / f"{name}.json").read_bytes())
        return rows

    def packed_contents(self, name: str) -> bytes:
        return (self.path / "changes" / f"{name}.pack").read_bytes()

    def keep_patch(self, index: int, patch: bytes) -> str:
        """Returns the patch's path in the project."""
        path = str(self.path / "kept" / f"{unique_name(f'item-{index}')}.patch")
        write_atomic(path, patch)
        os.chmod(path, 0o600)
        return os.path.relpath(path, self.project.root)

    def kept_files(self, index: int) -> Path:
        """A new folder for the files of an item's worktree that no patch holds."""
        return self.path / "kept" / f"{unique_name(f'item-{index}')}.files"


def _folder(project: Project) -> str:
    return project.path("runs", "tasks")


def write_task_plan(project: Project, text: str) -> str:
    """Returns the new plan's path."""
    ensure_ignored(project)
    path = os.path.join(_folder(project), f"{unique_name('task')}.md")
    write_atomic(path, text.encode(errors="replace"))
    return path


def is_task_plan(project: Project, path: str) -> bool:
    return os.path.dirname(os.path.realpath(path)) == os.path.realpath(_folder(project))
