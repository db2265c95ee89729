"""The clients that we know: their config files, tools, arguments and marks.

The guard loads this on every call, and so may any layer, so it imports nothing of ours.
"""

import os

#: Ends the command of each hook that we wire.
SIGNATURE = " # added by leopold"


class KnownClient:
    """One row of the registry. Each subclass sets what differs from these defaults."""

    name: str
    title: str
    #: Its command on the PATH, if it has one that we can ask for a version.
    program = ""
    #: Whether `leopold run` can start its sessions.
    is_driven = False
    #: The client whose files in a project it loads, if it has none of its own.
    loads_files_of = ""
    #: Untracked files that load from every folder of a checkout, the preferred one first.
    project_files: tuple[str, ...] = ()
    #: The file that loads in every repository, and the variable that moves its folder.
    user_folder, user_folder_variable, user_file = "", "", ""
    #: Where in that folder it notes which hooks the person trusts, if it skips the others.
    trust_file = ""
    hook_shell = "/bin/sh"
    #: The variable that tells a hook where the session started.
    start_folder_variable = ""
    #: The variables by which git's hooks know its shell commands.
    marks: tuple[str, ...] = ()
    shell_tools: tuple[str, ...] = ()
    edit_tools: tuple[str, ...] = ()
    #: The arguments of its edit tools that hold a path, a list of edits, or a patch.
    path_arguments: tuple[str, ...] = ()
    patch_arguments: tuple[str, ...] = ()
    #: Where its sandbox puts an empty file in a project, while a command runs, if nothing is there.
    placeholders: tuple[str, ...] = ()
    #: What it lacks, by the first version that is known to have it.
    lacks_before: tuple[tuple[str, str], ...] = ()

    @property
    def asks_for_trust(self) -> bool:
        return bool(self.trust_file)

    @property
    def user_path(self) -> str:
        return self.in_user_folder(self.user_file)

    def in_user_folder(self, name: str) -> str:
        moved = os.environ.get(self.user_folder_variable)
        return os.path.join(moved or os.path.expanduser(self.user_folder), name)


_FAILS_OPEN = "`onFailure: block`, so a call runs unchecked if the guard times out"


class _ClaudeCode(KnownClient):
    name, title, program = "claude", "Claude Code", "claude"
    is_driven = True
    project_files = (".claude/settings.local.json",)
    user_folder, user_folder_variable = "~/.claude", "CLAUDE_CONFIG_DIR"
    user_file = "settings.json"
    start_folder_variable = "CLAUDE_PROJECT_DIR"
    marks = ("CLAUDE_CODE_SESSION_ID",)
    shell_tools = ("Bash", "Monitor", "PowerShell")
    edit_tools = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    path_arguments = ("file_path", "notebook_path")
    placeholders = (
        *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json"),
        *(".profile", ".ripgreprc", ".vscode", ".zprofile", ".zshrc", ".git/config.lock"),
        *(".claude/agents", ".claude/commands", ".claude/hooks", ".claude/launch.json"),
        *(".claude/loop.md", ".claude/output-styles", ".claude/routines", ".claude/skills"),
        *(".claude/scheduled_tasks.json", ".claude/settings.json", ".claude/workflows"),
        ".claude/settings.local.json",
    )
    lacks_before = (
        ("2.1.248", "verbatim prompts, so an `@path` in a quoted diff attaches that file"),
        ("2.1.283", "the permission hook in headless sessions, so a run's prompts are refused"),
        ("2.1.295", _FAILS_OPEN),
    )


class _Codex(KnownClient):
    name, title, program = "codex", "Codex", "codex"
    is_driven = True
    project_files = (".codex/hooks.json", ".codex/config.toml")
    user_folder, user_folder_variable = "~/.codex", "CODEX_HOME"
    user_file = "hooks.json"
    trust_file = "config.toml"
    hook_shell = "/bin/bash"
    marks = ("CODEX_THREAD_ID",)
    shell_tools = ("Bash",)
    edit_tools = ("apply_patch",)
    patch_arguments = ("command",)
    lacks_before = (("0.177.3", _FAILS_OPEN),)


class _CopilotCli(KnownClient):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    loads_files_of = "claude"
    user_folder, user_folder_variable = "~/.copilot", "COPILOT_HOME"
    user_file = "hooks/leopold.json"
    marks = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID")
    shell_tools = ("Bash", "bash")
    edit_tools = ("Write", "Edit", "create", "edit")
    path_arguments = ("path",)


class _Cursor(KnownClient):
    name, title, program = "cursor", "Cursor", "cursor-agent"
    loads_files_of = "claude"
    marks = ("CURSOR_AGENT",)
    shell_tools = ("Shell",)
    edit_tools = ("Write", "Delete")
    path_arguments = ("file_path", "path")


class _VsCode(KnownClient):
    name, title = "vscode", "VS Code"
    loads_files_of = "claude"
    marks = ("COPILOT_AGENT",)
    shell_tools = ("run_in_terminal", "runTerminalCommand")
    edit_tools = (
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
        *("insert_edit_into_file", "edit_notebook_file", "editFiles", "apply_patch"),
    )
    path_arguments = ("filePath", "replacements", "files")
    patch_arguments = ("input",)


#: By name, the preferred one first.
CLIENTS = {row.name: row() for row in (_ClaudeCode, _Codex, _CopilotCli, _Cursor, _VsCode)}
DRIVEN = tuple(name for name, client in CLIENTS.items() if client.is_driven)


def of_any_client(column: str) -> tuple[str, ...]:
    """All that the clients list in one column, such as `marks`."""
    values = (value for client in CLIENTS.values() for value in getattr(client, column))
    return tuple(dict.fromkeys(values))


def is_placeholder(path: str, status: os.stat_result) -> bool:
    """Whether a file is one that a client's sandbox has put there."""
    if status.st_size or status.st_mode != 0o100444:
        return False
    return any(f"/{path}".endswith(f"/{name}") for name in of_any_client("placeholders"))


def is_wired(path: str) -> bool:
    """Whether a config file holds a hook of ours, even if the file no longer parses."""
    try:
        with open(path, "rb") as file:
            return SIGNATURE.encode() in file.read()
    except OSError:
        return False


def wired_user_files() -> list[str]:
    """The files that `init --global` has wired, and those that hold the trust in them."""
    wired = (each for each in CLIENTS.values() if each.user_file and is_wired(each.user_path))
    return [
        client.in_user_folder(name)
        for client in wired
        for name in (client.user_file, client.trust_file)
        if name
    ]


def start_folder() -> str:
    """Where the session that calls this hook started. Other clients start a hook right there."""
    folders = (os.environ.get(client.start_folder_variable) for client in CLIENTS.values())
    return next(filter(None, folders), os.curdir)
