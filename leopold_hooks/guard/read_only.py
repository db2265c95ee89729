"""The commands that are known to change nothing. They need no snapshot and no closer look."""

from leopold_hooks.git.intent.call import GitCall, is_git
from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.options import Options

_ALWAYS = """
    : [ b2sum base32 basename break cat cksum cmp col column comm continue cut df diff dirname du
    echo egrep exit expand expr false fgrep file fmt fold free getconf grep groups head hexdump id
    jq locale ls lsof md5 md5sum nl nproc od paste pgrep printenv printf ps pwd readlink realpath
    return rev seq sha1sum sha256sum sha512sum shasum shopt sleep stat strings tac tail test tr
    true tty type uname uptime wait wc whereis which whoami yes
"""
#: Programs that only read, unless they are given one of these options.
_UNLESS = {
    "base64": "o,output=",
    "date": "s,set=",
    "fd": "x,exec X,exec-batch",
    "rg": "pre= hostname-bin=",
    "sort": "o,output= compress-program=",
    "tree": "o=",
    "yq": "i,inplace s,split-exp=",
}
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
#: With one of these set, a harmless program may start any other.
_HIJACKING = ("LD_", "DYLD_", "BASH_ENV", "GIT_EXTERNAL_DIFF", "GIT_TRACE", "GIT_CONFIG_GLOBAL")


def is_read_only(command: Command) -> bool:
    if command.writes:
        return False
    if command.is_understood:
        return True
    is_hijacked = any(name.startswith(_HIJACKING) for name in command.env)
    if is_hijacked or command.words[0].rpartition("/")[0] not in _SYSTEM_FOLDERS:
        return False
    program, arguments = command.program, command.words[1:]
    if program in _ALWAYS.split():
        return True
    if is_git(command):
        return UNKNOWN not in program and GitCall(command).is_read_only
    if program in _UNLESS:
        names = [entry.rstrip("=").split(",")[-1] for entry in _UNLESS[program].split()]
        return not Options(_UNLESS[program], arguments).has(*names)
    return program in _CHECKS and _CHECKS[program](arguments)


def _sed_only_prints(arguments: list[str]) -> bool:
    """True for the scripts that select lines, or substitute with plain flags."""
    options = Options("e,expression= f,file= i,I,in-place?", arguments)
    scripts = options.values.get("expression") or options.operands[:1]
    return not options.has("file", "in-place") and all(map(_is_plain_sed, scripts))


def _is_plain_sed(script: str) -> bool:
    if script.startswith("s") and len(pieces := script.split(script[1:2] or "/")) == 4:
        return not pieces[3].strip("gipI0123456789")
    outside_patterns = "".join(script.split("/")[::2])
    return "\\/" not in script and not outside_patterns.strip("0123456789,$~+!;{} pdq=")


def _awk_only_prints(arguments: list[str]) -> bool:
    options = Options("F= v=", arguments, in_order=True)
    program = options.operand(0)
    may_act = any(mark in program for mark in ("system", ">", "|", "@", UNKNOWN))
    return not (may_act or options.values.keys() - {"F", "v"})


def _uniq_only_prints(arguments: list[str]) -> bool:
    return len(Options("f= s= w=", arguments).operands) < 2


_CHECKS = {"awk": _awk_only_prints, "sed": _sed_only_prints, "uniq": _uniq_only_prints}
