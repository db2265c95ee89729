"""Narrows the person's Codex permission profile for a session. Nothing that it denies is opened."""

from pathlib import Path
from typing import Any

from leopold_hooks.harness.hooks import Json
from leopold_hooks.harness.session import Request

_OURS = "leopold-session"
_ROOTS = ":workspace_roots"
#: What the built-in profile `:workspace` lets a command write.
_WORKSPACE: Json = {_ROOTS: {".": "write"}, ":tmpdir": "write", ":slash_tmp": "write"}


def _as_written(value: Any) -> Any:
    """Codex lists a field that is not set as null, which TOML cannot spell."""
    if isinstance(value, dict):
        return {key: _as_written(part) for key, part in value.items() if part is not None}
    return value


def _merged(below: Json, above: Json) -> Json:
    both = {
        key: _merged(below[key], part)
        for key, part in above.items()
        if isinstance(part, dict) and isinstance(below.get(key), dict)
    }
    return below | above | both


def _writes_as_reads(rules: Json) -> Json:
    inner = {path: _writes_as_reads(rule) for path, rule in rules.items() if isinstance(rule, dict)}
    reads = {path: "read" for path, rule in rules.items() if rule == "write"}
    return reads | {path: rule for path, rule in inner.items() if rule}


def profile_settings(config: Json, request: Request, project_root: Path) -> Json:
    """The settings for a session under the person's own profile. Nothing if they have none."""
    chosen = config.get("default_permissions") or ""
    if not chosen or chosen.startswith(":"):  # the built-in ones deny nothing
        return {}
    defined, lineage, name = _as_written(config.get("permissions") or {}), {}, chosen
    while name in defined and name not in lineage:
        lineage[name] = defined[name]
        name = defined[name].get("extends", "")
    whole: Json = {"filesystem": _WORKSPACE if name == ":workspace" or not lineage else {}}
    for profile in reversed(lineage.values()):
        whole = _merged(whole, profile)

    rules = _writes_as_reads(whole["filesystem"]) if request.access == "read" else {}
    in_roots = whole["filesystem"].get(_ROOTS)
    if request.cwd != project_root and isinstance(in_roots, dict):
        # From a worktree, the project's own copy of a denied file is within reach.
        rules |= {str(project_root / path): "deny" for path in in_roots if in_roots[path] == "deny"}
    ours: Json = {"filesystem": rules} if rules else {}
    has_network = whole.get("network", {}).get("enabled")
    # Unset, it follows `network:`. Once set, it takes both to say yes.
    if request.network != bool(has_network) and has_network is not False:
        ours["network"] = {"enabled": request.network}
    if ours:
        lineage[_OURS], chosen = {"extends": chosen, **ours}, _OURS
    # The profiles go along, since a worktree may lack the file that defines them.
    return {"default_permissions": chosen, "permissions": lineage}
