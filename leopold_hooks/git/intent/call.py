"""Reads git's own options, up to the verb, and knows which verbs only read."""

from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path
from leopold_hooks.parsing.shell.options import Options

_GLOBAL_OPTIONS = (
    "C= c= git-dir= work-tree= namespace= super-prefix= config-env= attr-source= "
    "exec-path? list-cmds? h,help v,version"
)
_LOCATIONS = {"GIT_DIR": "git-dir", "GIT_WORK_TREE": "work-tree", "GIT_INDEX_FILE": ""}

_ALWAYS_READS = """
    annotate blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry
    count-objects describe diff diff-files diff-index diff-tree for-each-ref grep help log
    ls-files ls-remote ls-tree merge-base name-rev patch-id range-diff rev-list rev-parse shortlog
    show show-branch show-ref status var verify-commit verify-tag version whatchanged
"""
#: Verbs that only read when their first argument is one of these. "-" stands for none.
_READS_WITH = {
    "config": "get list -l --list --get --get-all --get-regexp",
    "notes": "- list show",
    "reflog": "- show list exists",
    "refs": "exists list verify",
    "remote": "- get-url",
    "stash": "list show",
    "submodule": "- status summary",
    "worktree": "list",
}
_NEUTRAL = ("-v", "--verbose", "--global", "--local", "--show-origin")
_LISTING = (
    "l,list contains= no-contains= merged= no-merged= points-at= sort= format= color? column?"
)
_SHOWING = "a,all r,remotes v,verbose show-current n? i,ignore-case no-color"
_SELECTING = ("list", "contains", "no-contains", "merged", "no-merged", "points-at")
_WRITING_OPTIONS = ("--output", "--open-files-in-pager", "-O", "--upload-pack", "--exec")
_INERT_SETTINGS = ("color.", "core.quotepath", "log.", "status.", "safe.")


class GitCall:
    """`git [options] verb arguments`, with the folder and the settings that the line gives it."""

    def __init__(self, command: Command) -> None:
        words = command.words[1:]
        if command.program.startswith("git-"):
            words = [command.program.removeprefix("git-"), *words]
        options = Options(_GLOBAL_OPTIONS, words, in_order=True)
        self.command = command
        self.verb = "help" if options.has("help", "version") else options.operand(0, "help")
        self.arguments = options.operands[1:]
        self.own_options = words[: len(words) - len(options.operands)]
        self.folder = command.cwd
        for folder in options.values.get("C", ()):
            self.folder = resolve_path(self.folder, folder)
        #: The variables that tell git where the repository is.
        self.location = {
            variable: resolve_path(self.folder, path)
            for variable, option in _LOCATIONS.items()
            if (path := options.value(option) or command.env.get(variable))
        }
        #: Keys are in lower case.
        self.config = _config(options, command.env)

    @property
    def is_read_only(self) -> bool:
        is_inert = all(key.startswith(_INERT_SETTINGS) for key in self.config)
        if not is_inert or any(word.startswith(_WRITING_OPTIONS) for word in self.arguments):
            return False
        if self.verb in ("branch", "tag"):
            return self._only_lists()
        if self.verb in _READS_WITH:
            words = [word for word in self.arguments if word not in _NEUTRAL]
            return (words[0] if words else "-") in _READS_WITH[self.verb].split()
        return self.verb in _ALWAYS_READS.split()

    @property
    def may_be_alias(self) -> bool:
        """Git ignores an alias that has the name of one of its own verbs."""
        return self.verb not in (*_ALWAYS_READS.split(), *_READS_WITH)

    def _only_lists(self) -> bool:
        spec = f"{_LISTING} {_SHOWING}"
        options = Options(spec, self.arguments)
        known = {entry.rstrip("=?").split(",")[-1] for entry in spec.split()}
        if options.values.keys() - known or any(UNKNOWN in word for word in options.operands):
            return False
        return not options.operands or options.has(*_SELECTING)


def is_git(command: Command) -> bool:
    """A program that cannot be worked out counts if it is written like git, as `$GIT` is."""
    if UNKNOWN in command.program:
        return "git" in "".join(command.source.lower().split()[:1])
    is_dashed = command.program.startswith("git-") and "git-core" in command.words[0]
    return command.program.lower() in ("git", "git.exe", "hub") or is_dashed


def _config(options: Options, env: dict[str, str]) -> dict[str, str]:
    config = {}
    for name, key in env.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            config[key.lower()] = env.get(name.replace("KEY", "VALUE"), UNKNOWN)
    quoted = env.get("GIT_CONFIG_PARAMETERS", "").replace("'='", "=").split("'")[1::2]
    for setting in quoted + options.values.get("c", []):
        key, equals, value = setting.partition("=")
        config[key.lower()] = value if equals else "true"
    for setting in options.values.get("config-env", ()):
        key, _, variable = setting.rpartition("=")
        config[key.lower()] = env.get(variable, UNKNOWN)
    return config
