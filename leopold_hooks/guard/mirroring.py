"""What `rsync --delete` takes out of the folder that it copies to."""

import os
from fnmatch import fnmatchcase

from leopold_hooks.parsing.shell.command import UNKNOWN, resolve_path
from leopold_hooks.parsing.shell.options import Options

#: With one of these, what is spared cannot be told from the line.
_FILTERS = ("filter", "F", "exclude-from", "files-from", "C", "cvs-exclude")


def pruned_by_rsync(options: Options, cwd: str) -> list[str]:
    """The names at the top of each mirrored folder that its sources lack."""
    *sources, target = options.operands
    if options.has(*_FILTERS) or UNKNOWN in cwd + target:
        return []
    kept: dict[str, set[str]] = {}
    for source in sources:
        name = os.path.basename(source)  # `a/` and `a/.` stand for what is in `a`
        if not {*name} & {*"*?[", UNKNOWN}:
            folder = resolve_path(cwd, os.path.join(target, name))
            kept.setdefault(folder, set()).update(_names_in(resolve_path(cwd, source)))
    excluded = [] if options.has("delete-excluded") else options.values.get("exclude", [])
    spared = [pattern.removeprefix("**/").rstrip("*").strip("/") for pattern in excluded]
    return [
        os.path.join(folder, name)
        for folder, names in kept.items()
        # Another repository's `.git` is no copy of this one's.
        for name in sorted(_names_in(folder) - (names - {".git"}))
        if not any(fnmatchcase(name, pattern) for pattern in [*excluded, *spared])
    ]


def _names_in(folder: str) -> set[str]:
    try:
        return set() if UNKNOWN in folder else set(os.listdir(folder))
    except OSError:
        return set()
