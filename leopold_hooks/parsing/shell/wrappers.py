"""Programs whose job is to run another command. To add a plain one, add a row to `_WRAPPERS`."""

from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_CONDA = "n,name= p,prefix= cwd,chdir="
_NPM = "c,call= p,package= w,workspace= prefix,chdir="
_UV = "with= p,python= project= directory,chdir= group= extra= package= from= env-file="

#: The options that take a value, and how many operands come before the command.
#: An option called `chdir` names the folder to run in, and one called `call` a script to run.
_WRAPPERS = {
    "arch": ("arch=", 0),
    "aws-vault exec": ("d,duration= region=", 1),
    "builtin": ("", 0),
    "bundle exec": ("", 0),
    "bun x": (_NPM, 0),
    "bunx": (_NPM, 0),
    "busybox": ("", 0),
    "caffeinate": ("t= w=", 0),
    "chamber exec": ("", 1),
    "chronic": ("", 0),
    "chroot": ("userspec= groups=", 1),
    "chrt": ("", 1),
    "command": ("", 0),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), (_CONDA, 0)),
    "corepack": ("", 0),
    "cross-env": ("", 0),
    "direnv exec": ("", 1),
    "doas": ("u= C=", 0),
    "doppler run": ("p,project= c,config= command,call=", 0),
    "dotenv": ("e= c= v= f,file=", 0),
    "dotenvx run": ("f,env-file= e,env=", 0),
    "env": ("i,ignore-environment u,unset= C,chdir= S,split-string= P=", 0),
    "env-cmd": ("f,file= e,environments= r,rc-file=", 0),
    "exec": ("a= c,ignore-environment", 0),
    "flock": ("w,wait,timeout= E,conflict-exit-code= c,command,call=", 1),
    "gtimeout": ("k,kill-after= s,signal=", 1),
    "ionice": ("c,class= n,classdata=", 0),
    "hatch run": ("", 0),
    "infisical run": ("e,env= path= c,command,call=", 0),
    "mise exec": ("C,cd,chdir= c,command,call=", 0),
    "mise x": ("C,cd,chdir= c,command,call=", 0),
    "nice": ("n,adjustment=", 0),
    "nocorrect": ("", 0),
    "noglob": ("", 0),
    "nohup": ("", 0),
    "npm exec": (_NPM, 0),
    "npm x": (_NPM, 0),
    "npx": (_NPM, 0),
    "op run": ("env-file=", 0),
    "pkexec": ("user=", 0),
    "pipenv run": ("", 0),
    "pipx run": ("spec= python=", 0),
    "pnpm dlx": ("package=", 0),
    "pnpm exec": ("", 0),
    "poetry run": ("C,directory,chdir=", 0),
    "prlimit": ("", 0),
    **dict.fromkeys(("proxychains", "proxychains4", "torsocks"), ("f=", 0)),
    "railway run": ("s,service= e,environment=", 0),
    "rtk": ("", 0),
    **dict.fromkeys(("rtk err", "rtk proxy", "rtk run", "rtk summary", "rtk test"), ("c,call=", 0)),
    "script": ("c,command,call= T,log-timing= O,log-out=", 1),
    "setarch": ("", 1),
    "setpriv": ("reuid= regid= groups=", 0),
    "setsid": ("", 0),
    "ssh-agent": ("a= t=", 0),
    "sshpass": ("p= f= d= P=", 0),
    "stdbuf": ("i,input= o,output= e,error=", 0),
    "strace": ("o= e= s= p= u= E=", 0),
    "su": ("c,command,call= s,shell=", 1),
    "sudo": ("u,user= g,group= h,host= p,prompt= C= D,chdir= R= T= U= r= t=", 0),
    "taskset": ("", 1),
    "time": ("f,format= o,output=", 0),
    "timeout": ("k,kill-after= s,signal=", 1),
    "unbuffer": ("", 0),
    "unshare": ("w,wd,chdir= S,setuid= G,setgid=", 0),
    "uv run": (_UV, 0),
    "uvx": (_UV, 0),
    "xcrun": ("sdk= toolchain=", 0),
    "xvfb-run": ("n= s,server-args= f= e=", 0),
    "yarn dlx": ("p,package=", 0),
    "yarn exec": ("", 0),
}
_XARGS = """
    I= i,replace? n,max-args= L,max-lines= l? P,max-procs= d,delimiter= a,arg-file= E= s= J= R= S=
"""
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FD = "e,extension= t,type= E,exclude= d,max-depth= S,size= j,threads= changed-within="
_FD_ACTIONS = ("-x", "--exec", "-X", "--exec-batch")
_MAX_RUNS = 100


class Inner:
    """The words that a wrapper runs, and how."""

    def __init__(self, words: list[str], folder: str = "") -> None:
        self.words = words
        self.folder = folder
        self.env: dict[str, str] = {}
        self.keeps_environment = True


def unwrap(command: Command) -> list[Inner] | None:
    """What the command runs, or `None` if it is no wrapper."""
    arguments = command.words[1:]
    if command.program in _SPECIAL:
        return _SPECIAL[command.program](arguments, command.stdin)
    if (runner := " ".join([command.program, *arguments[:1]])) in _WRAPPERS:
        return _plain(runner, arguments[1:])
    return _plain(command.program, arguments) if command.program in _WRAPPERS else None


def _plain(name: str, arguments: list[str]) -> list[Inner]:
    spec, skipped = _WRAPPERS[name]
    if name in ("arch", "xcrun"):  # their long options have one dash
        arguments = [
            f"-{word}" if word in ("-arch", "-sdk", "-toolchain") else word for word in arguments
        ]
    options = Options(spec, arguments, in_order=True)
    if name == "command" and options.has("v", "V"):
        return [Inner(["which", *options.operands])]
    words = options.operands[skipped:]
    script = options.value("call")
    if skipped and words[:1] in (["-c"], ["--command"]):
        script = "".join(words[1:2])
    if name.startswith("rtk ") and len(words) == 1:
        script = words[0]
    if options.has("split-string"):
        script = " ".join([options.value("split-string"), *map(quote, words)])
    inner = Inner(["sh", "-c", script] if script else words, options.value("chdir"))
    inner.keeps_environment = not options.has("ignore-environment") and words[:1] != ["-"]
    inner.env = dict.fromkeys(options.values.get("unset", ()), "")
    while inner.words and ("=" in inner.words[0] or inner.words[0] in ("-", "--")):
        variable, _, value = inner.words.pop(0).partition("=")
        inner.env[variable] = value
    return [inner] if inner.words else []


def quote(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def shell_arguments(arguments: list[str]) -> tuple[str, list[str]]:
    """The one-letter flags and the operands of `sh`, which does not read them as getopt would."""
    flags, rest = "", arguments[::-1]
    while rest and rest[-1].startswith(("-", "+")):
        word = rest.pop()
        if word in ("-", "--"):
            break
        if word.startswith("-") and not word.startswith("--"):
            flags += word[1:]
        is_short_with_value = not word.startswith("--") and "o" in word.lower()
        if rest and (is_short_with_value or word in ("--rcfile", "--init-file")):
            rest.pop()
    return flags, rest[::-1]


def _xargs(arguments: list[str], stdin: str) -> list[Inner]:
    options = Options(_XARGS, arguments, in_order=True)
    words = options.operands or ["echo"]
    text = UNKNOWN if options.has("arg-file") else stdin
    if options.has("I", "replace"):
        mark = options.value("I", "replace") or "{}"
        lines = _few([line.strip() for line in text.split("\n") if line.strip()])
        return [Inner([word.replace(mark, line) for word in words]) for line in lines]
    by_line = options.has("0", "null", "delimiter")
    items = text.splitlines() if by_line else [item.strip("'\"") for item in text.split()]
    if (mark := options.value("J")) in words[1:]:  # BSD's: the items take the place of the mark
        at = words.index(mark)
        return [Inner([*words[:at], *items, *words[at + 1 :]])]
    if options.value("max-args") == "1":
        return [Inner([*words, item]) for item in _few(items)]
    return [Inner(words + items)] if items or not options.has("r", "no-run-if-empty") else []


def _few(items: list[str]) -> list[str]:
    return items if len(items) <= _MAX_RUNS else [UNKNOWN]


def _parallel(arguments: list[str], stdin: str) -> list[Inner]:
    words = Options("j,jobs= n= N=", arguments, in_order=True).operands
    end = words.index(":::") if ":::" in words else len(words)
    script = " ".join(words[:end])
    if script and "{}" not in script:
        script += " {}"
    items = _few(words[end + 1 :] or stdin.splitlines())
    return [Inner(["sh", "-c", script.replace("{}", quote(item)) or item]) for item in items]


def _watch(arguments: list[str], _stdin: str) -> list[Inner]:
    words = Options("n,interval= d,differences?", arguments, in_order=True).operands
    return [Inner(["sh", "-c", " ".join(words)])]


def _find(arguments: list[str], _stdin: str) -> list[Inner]:
    rest = [word for word in reversed(arguments) if word not in ("-H", "-L", "-P")]
    starts, tests, actions = [], [], []
    while rest and not rest[-1].startswith(("-", "(", "!")):
        starts.append(rest.pop())
    while rest:
        word = rest.pop()
        if word in _FIND_ACTIONS:
            words = []
            while rest and rest[-1] not in (";", "+"):
                words.append(rest.pop())
            actions.append((word, words))
        elif word == "-delete":
            actions.append((word, ["rm", "-r", "{}"]))
        elif word not in (";", "+", "-depth", "-print", "-prune"):
            tests.append(word)
    if any(word.startswith(("-fprint", "-fls")) for word in tests):
        actions.append(("", [UNKNOWN]))
    wanted = dict(zip(tests[::2], tests[1::2], strict=False)) if len(tests) % 2 == 0 else {"": ""}
    return [
        _find_action(action, words, start, wanted)
        for start in starts or ["."]
        for action, words in actions
        if words
    ]


def _find_action(action: str, words: list[str], start: str, tests: "Mapping[str, str]") -> Inner:
    """`{}` becomes a glob where the tests are simple enough. In it, `**` spans folders."""
    folder, start = (start, ".") if action.endswith("dir") else ("", start)
    if tests.keys() - {"-name", "-type", "-maxdepth", "-mindepth"}:
        found = f"{start}/{UNKNOWN}"
    elif "-name" in tests:
        found = f"{start}/{'**' * (tests.get('-maxdepth') != '1')}{tests['-name']}"
    elif "-type" in tests:
        found = f"{start}/{UNKNOWN}"
    else:
        found = f"{start}/*" if tests else start
    return Inner([word.replace("{}", found) for word in words], folder)


def _fd(arguments: list[str], _stdin: str) -> list[Inner] | None:
    at = next((at for at, word in enumerate(arguments) if word in _FD_ACTIONS), None)
    if at is None or not (words := [word for word in arguments[at + 1 :] if word != ";"]):
        return None
    words += [] if "{" in "".join(words) else ["{}"]
    starts = Options(_FD, arguments[:at]).operands[1:] or ["."]
    return [Inner([w.replace("{}", f"{start}/{UNKNOWN}") for w in words]) for start in starts]


def _nix(arguments: list[str], _stdin: str) -> list[Inner] | None:
    starts = [at for at, word in enumerate(arguments, 1) if word in ("-c", "--command")]
    return [Inner(arguments[starts[0] :])] if starts and arguments[starts[0] :] else None


def _nix_shell(arguments: list[str], _stdin: str) -> list[Inner] | None:
    script = Options("command,run=", arguments).value("run")
    return [Inner(["sh", "-c", script])] if script else None


def _concurrently(arguments: list[str], _stdin: str) -> list[Inner]:
    lines = Options("n,names= c,prefix-colors= p,prefix= s,success=", arguments).operands
    return [Inner(["sh", "-c", line]) for line in lines]


_SPECIAL = {
    "concurrently": _concurrently,
    "fd": _fd,
    "find": _find,
    "nix": _nix,
    "nix-shell": _nix_shell,
    "parallel": _parallel,
    "watch": _watch,
    "xargs": _xargs,
}
