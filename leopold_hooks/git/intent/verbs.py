"""The table of git's verbs that can commit, push or lose work. To cover another, add a row.

A row gives the options (see `parsing.shell.options`) and the function that plays the verb. List
each option that takes a value or that the function reads, and any whose name starts one of those.
An option called `dry-run` makes the verb harmless.
"""

from __future__ import annotations

from leopold_hooks.git.intent import branches, commits, files, remotes, stash
from leopold_hooks.git.intent.call import GitCall
from leopold_hooks.git.intent.forecast import COMMIT, RUN, UNCLEAR, Forecast, World
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.parsing.shell.wrappers import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_DRY = "n,dry-run"
_PATHS = "p,patch pathspec-from-file="
_ADD = f"{_DRY} {_PATHS} u,update N,intent-to-add i,interactive"
_SEQUENCE = "continue abort skip quit s,strategy= X,strategy-option= S,gpg-sign?"
_MERGE = f"{_SEQUENCE} m,message= F,file= no-commit squash ff ff-only cleanup= into-name="
_PICK = f"{_SEQUENCE} s,signoff n,no-commit m,mainline= cleanup="
_SWITCH = "f,force d,detach t,track? orphan= conflict="
_PUSH = (
    f"{_DRY} f,force force-with-lease? force-if-includes d,delete mirror prune branches,all tags "
    "repo= o,push-option= receive-pack= exec= recurse-submodules="
)
_CLONE = (
    "o,origin= b,branch= u,upload-pack= c,config= j,jobs= depth= reference= template= filter= "
    "separate-git-dir= shallow-since= mirror"
)

VERBS: dict[str, tuple[str, Callable[[Options, Forecast], None]]] = {
    "add": (_ADD, files.add),
    "am": (f"{_SEQUENCE} s,signoff show-current-patch? C= p= directory=", commits.pick),
    "bisect": ("", files.bisect),
    "branch": (
        "d,delete m,move c,copy f,force r,remotes l,list u,set-upstream-to= unset-upstream "
        "t,track? format= sort= merged= contains=",
        branches.branch,
    ),
    "checkout": (f"{_SWITCH} {_PATHS} b,create= B,force-create= overlay", files.checkout),
    "checkout-index": ("a,all f,force prefix= temp stdin", files.checkout_index),
    "cherry-pick": (_PICK, commits.pick),
    "citool": ("", commits.always),
    "clean": (f"{_DRY} f,force i,interactive e,exclude=", files.clean),
    "clone": (_CLONE, remotes.clone),
    "commit": (
        f"{_PATHS} a,all m,message= F,file= C,reuse-message= c,reedit-message= t,template= "
        "author= date= fixup= squash= cleanup= trailer= S,gpg-sign? u,untracked-files? "
        "dry-run short porcelain long z,null",
        commits.commit,
    ),
    "commit-tree": ("", commits.commit_tree),
    "config": ("f,file= type= default= get get-all get-regexp unset unset-all", remotes.config),
    "fast-import": ("", commits.always),
    "fetch": ("dry-run f,force p,prune depth= j,jobs= o,server-option= refmap=", remotes.fetch),
    "filter-branch": ("", commits.always),
    "filter-repo": ("analyze,dry-run", commits.always),
    "gc": ("", branches.gc),
    "history": ("dry-run", commits.by_subcommand),
    "http-push": ("dry-run force d,D,delete", remotes.push),
    "init": ("b,initial-branch= template= separate-git-dir= object-format=", remotes.init),
    "lfs": ("d,dry-run", commits.by_subcommand),
    "merge": (_MERGE, commits.merge),
    "mv": (f"{_DRY} f,force", files.mv),
    "p4": (_DRY, commits.by_subcommand),
    "pull": (f"{_MERGE} dry-run r,rebase? depth= j,jobs?", commits.pull),
    "push": (_PUSH, remotes.push),
    "quiltimport": (_DRY, commits.always),
    "read-tree": (f"{_DRY} reset prefix=", files.read_tree),
    "rebase": (
        f"{_SEQUENCE} x,exec= onto= q,quiet autostash edit-todo show-current-patch C= "
        "r,rebase-merges?",
        commits.rebase,
    ),
    "reflog": (f"{_DRY} all expire= expire-unreachable=", branches.reflog),
    "refs": ("dry-run message=", branches.refs),
    "remote": ("t,track= m,master= push mirror?", remotes.remote),
    "reset": (f"{_PATHS} hard soft mixed merge keep", files.reset),
    "restore": (f"{_PATHS} s,source= S,staged W,worktree conflict=", files.restore),
    "revert": (_PICK, commits.pick),
    "rm": (f"{_DRY} {_PATHS} f,force cached", files.rm),
    "send-pack": (_PUSH, remotes.push),
    "stage": (_ADD, files.add),
    "stash": (f"{_PATHS} m,message= u,include-untracked a,all k,keep-index S,staged", stash.stash),
    "submodule": ("", files.submodule),
    "subtree": ("P,prefix= m,message= b,branch= onto= annotate= rejoin", commits.by_subcommand),
    "svn": (_DRY, commits.by_subcommand),
    "switch": (f"{_SWITCH} c,create= C,force-create= discard-changes", files.switch),
    "tag": ("d,delete f,force l,list v,verify m,message= F,file= u,local-user=", branches.tag),
    "update-ref": ("m= stdin", branches.update_ref),
    "worktree": (f"{_DRY} f,force b= B= reason=", branches.worktree),
}
#: Verbs that can put what `commit-tree` made on a branch.
_SETS_A_TIP = ("branch", "checkout", "merge", "refs", "reset", "switch", "update-ref", "worktree")
#: Verbs whose operands are a command line of their own.
_OPTIONS_COME_FIRST = ("bisect", "submodule")


def forecast(call: GitCall, world: World) -> Forecast:
    """What the command would do after those that `world` has seen. An alias is a script to run."""
    git = Forecast(call, world)
    if UNKNOWN in call.verb:
        git.note(UNCLEAR, "verb")
    elif call.verb in VERBS:
        spec, play = VERBS[call.verb]
        options = Options(spec, call.arguments, in_order=call.verb in _OPTIONS_COME_FIRST)
        wants_help = options.has("help") or (options.has("h") and "-h" in call.arguments)
        if not (wants_help or options.has("dry-run")):
            if (
                world.has_loose_commit
                and call.verb in _SETS_A_TIP
                and UNKNOWN in "".join(call.arguments)
            ):
                git.note(COMMIT)
            play(options, git)
    elif call.may_be_alias and call.arguments[:1] != ["--help"]:
        _expand_alias(git)
    return git


def _expand_alias(git: Forecast) -> None:
    call = git.call
    alias = git.setting(f"alias.{call.verb}")
    arguments = " ".join(map(quote, call.arguments))
    if alias.startswith("!"):
        # Git hands its `-c` settings and its repository on to the script.
        settings = " ".join(f"'{key}'='{value}'" for key, value in call.config.items())
        env = {**call.location, "GIT_CONFIG_PARAMETERS": settings}
        exports = " ".join(quote(f"{name}={value}") for name, value in env.items())
        body = quote(alias[1:] + ' "$@"' * bool(arguments))
        folder = git.view.top if git.can_look and not git.made else call.folder
        git.note(RUN, f"env {exports} sh -c {body} alias {arguments}", folder or call.folder)
    elif alias:
        own_options = " ".join(map(quote, call.own_options))
        git.note(
            RUN, f"git {own_options} {_without_shell_syntax(alias)} {arguments}", call.command.cwd
        )


def _without_shell_syntax(alias: str) -> str:
    """Git splits an alias at blanks and honours quotes, but `(`, `<` and `$` are plain text."""
    import shlex

    try:
        return " ".join(map(quote, shlex.split(alias)))
    except ValueError:
        return "help"  # git refuses such an alias
