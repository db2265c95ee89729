"""Folders that a tool fills, and can fill again."""

from collections.abc import Iterable

#: They are known by their name, or by a file in them.
CACHES = {"node_modules", "__pycache__"}
CACHE_MARKS = {"CACHEDIR.TAG", "pyvenv.cfg"}
#: Left by npm, pnpm and yarn. A `node_modules` with none of them may be a test's fixture.
_INSTALL_MARKS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
_MARKS = (
    *(f"/{name}" for name in CACHE_MARKS),
    *(f"/node_modules/{name}" for name in _INSTALL_MARKS),
)


def caches_among(untracked: Iterable[str]) -> set[str]:
    """The folders that these files show to be caches. One whose mark is tracked is none."""
    return {
        path.rpartition("/")[0]
        for path in untracked
        if f"/{path}".endswith(_MARKS) or "/__pycache__/" in f"/{path}"
    } - {""}
