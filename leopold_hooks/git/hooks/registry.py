"""Which projects of a repository use the git hooks.

The list is `leopold-projects` in the common git directory. It holds no absolute path, so it is
still right after the repository has been moved or copied.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from leopold_hooks.git.repository import Repository

REGISTRY = "leopold-projects"
Use = Literal["init", "lock", "lock-always"]  # the scripts know a lock by its first four letters


@dataclass(frozen=True, order=True)
class Claim:
    use: str
    worktree: str  # its git directory, from the common one
    folder: str  # the project, from the top of its work tree


def claim_of(repository: Repository, project_root: str, use: Use) -> Claim:
    worktree = os.path.relpath(repository.git_dir, repository.common_dir)
    return Claim(use, worktree, os.path.relpath(os.path.realpath(project_root), repository.top))


def read_claims(common_dir: str) -> set[Claim]:
    """Without those of worktrees that are gone."""
    rows = (line.split(" ") for line in read_lines(Path(common_dir, REGISTRY)))
    claims = (
        Claim(*(unquote(field, errors="surrogateescape") for field in row[:3]))
        for row in rows
        if len(row) >= 3
    )
    return {claim for claim in claims if Path(common_dir, claim.worktree).is_dir()}


def write_claims(common_dir: str, claims: set[Claim]) -> None:
    rows = ((claim.use, claim.worktree, claim.folder) for claim in sorted(claims))
    lines = [" ".join(quote(os.fsencode(field)) for field in row) for row in rows]
    write_lines(Path(common_dir, REGISTRY), lines)


def read_lines(path: Path) -> list[str]:
    text = os.fsdecode(path.read_bytes()) if path.is_file() else ""
    return text.removesuffix("\n").split("\n") if text else []


def write_lines(path: Path, lines: list[str]) -> None:
    """An empty list leaves no file."""
    if lines:
        replace_file(path, "".join(f"{line}\n" for line in lines))
    else:
        path.unlink(missing_ok=True)


def replace_file(path: Path, text: str, mode: int = 0o644) -> None:
    """Git may be reading it, so it is never there in part."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    draft.write_bytes(os.fsencode(text))
    draft.chmod(mode)
    draft.replace(path)
