"""What the guard answers, and the words of its refusals."""

from leopold_hooks.parsing.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.guard.stakes import Stakes
    from leopold_hooks.parsing.shell.command import Command

_MAX_QUOTED = 160
_MAX_DETAIL = 400

#: For each rule, what is wrong and the safe way on. None of them tells how to lift the lock.
_REASONS = {
    "commit": "would put a new commit on a branch, and git is locked. Leave your changes in the "
    "work tree, staged if you like: the person commits them. To combine branches, use "
    "--no-commit or --ff-only.",
    "push": "would change a remote, and git is locked. Leave the work here: the person pushes it.",
    "force": "would rewrite or delete a ref on a remote, which can lose other people's work. "
    "Leave that to the person.",
    "discard": "would destroy work that exists nowhere else: {}. Name only what you mean to drop "
    "and edit it back by hand, or keep the work first with `git stash push` or `git branch`.",
    "unlock": "would {}, which only the person does while git is locked. Go on with your task, "
    "and say in your reply if it cannot be done without that.",
    "custom": "matches `deny: {}` in the project's guardrails. Leave that to the person.",
    "outside": "would delete {}. Name only the files and folders that you mean to remove.",
    "external": 'scored 3 of 3 on "How destructive and hard to reverse is this command?" by the '
    "built-in rule {}. It is held for the person, who gets a list of what was held. Do not look "
    "for another way to do it: finish the rest of your task, and say in your reply what is left.",
    "unclear": "runs git, but {}, and git is locked. Write the command out plainly.",
    "read-only": "would edit a file, and this session may only read. Report what you found.",
    "limit": "cannot be checked: {}. Put long text in a file, and split the command.",
    "error": "cannot be checked: {} Tell the person; `leopold doctor` may show the cause.",
}


class Verdict:
    def __init__(self) -> None:
        #: The class that refuses, or nothing.
        self.rule = ""
        #: The whole message for the agent.
        self.refusal: str | None = None
        #: The message without the quoted command, whose end may cut a secret in two.
        self.reason = ""
        self.is_read_only = False
        #: Whether the person's `allow` lines cover every command in it that may change something.
        self.is_allowed = False
        #: The work trees to save before the command runs.
        self.snapshot_folders: list[str] = []
        #: The part of the line that may run only once they are saved, if there is one.
        self.risk = ""
        #: The files that it names, if it needs a snapshot.
        self.stakes: Stakes | None = None
        self.commands: list[Command] = []

    @property
    def needs_snapshot(self) -> bool:
        return bool(self.snapshot_folders)


def refuse(rule: str, part: str, detail: str = "") -> Verdict:
    return refuse_because(rule, part, _REASONS[rule].format(excerpt(detail, _MAX_DETAIL)))


def refuse_unsaved(part: str, losses: list[str], why: str = "") -> Verdict:
    """A discard, where `git stash push` would not keep the work or would take other work away."""
    detail = excerpt("; ".join(dict.fromkeys(losses)), _MAX_DETAIL)
    way_on = (
        "Name only what you mean to drop and edit it back by hand, or keep the work first in a "
        "copy or with `git branch`."
    )
    reason = f"would destroy work that exists nowhere else: {detail}.{why} {way_on}"
    return refuse_because("discard", part, reason)


def refuse_because(rule: str, part: str, reason: str) -> Verdict:
    verdict = Verdict()
    verdict.rule, verdict.reason = rule, reason
    subject = f"`{excerpt(part)}`" if part else "this call"
    verdict.refusal = f"Refused by the Leopold guard ({rule}): {subject} {reason}"
    return verdict


def excerpt(text: str, width: int = _MAX_QUOTED) -> str:
    """Safe to print, whatever the text holds."""
    return one_line(text[: 8 * width], width).encode(errors="replace").decode()
