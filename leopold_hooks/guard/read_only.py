"""The commands that are known to change nothing. They need no snapshot and no closer look."""

from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.options import Options

_ALWAYS = """
    : [ b2sum base32 basename break cat cksum cmp col column comm continue cut df diff dirname du
    echo egrep exit expand expr false fgrep file fmt fold free getconf grep groups head hexdump id
    jq locale ls lsof md5 md5sum nl nproc od paste pgrep printenv printf ps pwd readlink realpath
    return rev seq sha1sum sha256sum sha512sum shasum shopt sleep stat strings tac tail test tr
    true tty type uname uptime wait wc whereis which whoami yes
    dig host netstat nslookup pidof ping shellcheck ss sw_vers zcat zgrep
"""
#: These may start a pager or write a file, but they never run their words.
_SHOW_OR_SEARCH = """
    ack ag apropos banner bat cheat cowsay figlet fzf gh glab help history info less logger man more
    notify-send print say tldr ugrep whatis
"""
#: Programs that only read when their first words are one of these. `*` is any one word.
_READS_WITH = {
    "bd": "--readonly, count, list, ready, search, show, stale, status, where",
    "docker": "images, info, inspect, logs, ps, version, compose logs, compose ps",
    "gh": "* checks, * diff, * list, * ls, * status, * view, * watch, search, status, version",
    "go": "build, doc, env, list, version, vet",
    "kubectl": "describe, explain, get, logs, top, version",
    "npm": "info, list, ls, outdated, view, whoami",
    "pip": "freeze, list, show",
}
#: Those of `go`. Without them, its build writes over nothing but a program that it built before.
_WRITING_FLAGS = ("-o", "-w", "-u", "-mod", "-fix", "-vettool", "-toolexec")
#: The options with which a request only fetches, and prints what it gets.
_CURL_FETCHES = """
    s,silent S,show-error L,location f,fail I,head i,include v,verbose k,insecure compressed
    H,header= m,max-time= connect-timeout= retry= u,user= A,user-agent= w,write-out= o,output=
"""
_API_FETCHES = "q,jq= t,template= H,header= i,include paginate slurp cache= hostname="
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
    if arguments in (["--version"], ["--help"]) and UNKNOWN not in program:
        return "." not in program  # a script may not know them
    if program in _READS_WITH and _starts_with(arguments, _READS_WITH[program]):
        return program != "go" or not any(word.startswith(_WRITING_FLAGS) for word in arguments)
    if program in _UNLESS:
        names = [entry.rstrip("=").split(",")[-1] for entry in _UNLESS[program].split()]
        return not Options(_UNLESS[program], arguments).has(*names)
    if program in _CHECKS:
        return _CHECKS[program](arguments)
    from leopold_hooks.git.intent.call import GitCall, is_git  # most reading lines do without it

    return is_git(command) and UNKNOWN not in program and GitCall(command).is_read_only


def is_known(program: str) -> bool:
    """Whether it is known only to print or search for its words, whatever else it may do."""
    return program in (*_ALWAYS.split(), *_SHOW_OR_SEARCH.split(), *_UNLESS, *_CHECKS)


def _starts_with(arguments: list[str], starts: str) -> bool:
    first, second, *_ = *arguments, "", ""
    spellings = {first, f"{first} {second}", f"* {second}" if first.isalpha() else ""}
    return first != "api" and not spellings.isdisjoint(starts.split(", "))


def _has_only(spec: str, options: Options) -> bool:
    return options.values.keys() <= {entry.rstrip("=").split(",")[-1] for entry in spec.split()}


def _curl_only_fetches(arguments: list[str]) -> bool:
    options = Options(_CURL_FETCHES, arguments)
    prints = {*options.values.get("output", ())} <= {"/dev/null", "-"}
    is_plain = UNKNOWN not in options.operands and "%output" not in options.value("write-out")
    return prints and is_plain and _has_only(_CURL_FETCHES, options)


def _gh_only_fetches(arguments: list[str]) -> bool:
    options = Options(_API_FETCHES, arguments)
    is_api = options.operand(0) == "api" and len(options.operands) == 2
    return is_api and _has_only(_API_FETCHES, options)


def _xxd_only_prints(arguments: list[str]) -> bool:
    return len(Options("c= g= l= o= s=", arguments).operands) < 2


def _gofmt_only_prints(arguments: list[str]) -> bool:
    return {word for word in arguments if word.startswith("-")} <= {"-d", "-e", "-l", "-s"}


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
    acting = program.replace(">=", "").replace("||", "")
    may_act = any(mark in acting for mark in ("system", ">", "|", "@", UNKNOWN))
    return not (may_act or options.values.keys() - {"F", "v"})


def _uniq_only_prints(arguments: list[str]) -> bool:
    return len(Options("f= s= w=", arguments).operands) < 2


_CHECKS = {
    "awk": _awk_only_prints,
    "curl": _curl_only_fetches,
    "gh": _gh_only_fetches,
    "gofmt": _gofmt_only_prints,
    "sed": _sed_only_prints,
    "uniq": _uniq_only_prints,
    "xxd": _xxd_only_prints,
}
