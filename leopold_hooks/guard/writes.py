"""Which files the common programs write or delete. To cover another, add a row."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from leopold_hooks.git.intent.call import GitCall
from leopold_hooks.harness.payloads import patched_paths
from leopold_hooks.parsing.shell.command import NOT_FILES, UNKNOWN, Command, resolve_path
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.store.project import FOLDER

_ALL, _LAST, _AFTER_FIRST, _SECOND = slice(None), slice(-1, None), slice(1, None), slice(1, 2)
_COPY = "t,target-directory= S,suffix="

_FORMATTERS = ("black", "dos2unix", "isort", "rustfmt")

#: The options that take a value, and which operands are written.
_WRITERS = {
    **dict.fromkeys(_FORMATTERS, ("config= config-path= settings-path=", _ALL)),
    "bunzip2": ("", _ALL),
    "bzip2": ("", _ALL),
    "chattr": ("", _ALL),
    "chflags": ("", _AFTER_FIRST),
    "chgrp": ("", _AFTER_FIRST),
    "chmod": ("", _ALL),
    "chown": ("", _AFTER_FIRST),
    "convert": ("", _LAST),
    "cp": (_COPY, _LAST),
    "ddrescue": ("", _AFTER_FIRST),
    "ditto": ("", _LAST),
    "ed": ("", _ALL),
    "ex": ("c=", _ALL),
    "fallocate": ("l,length= o,offset=", _ALL),
    "ffmpeg": ("i=", _LAST),
    "gunzip": ("", _ALL),
    "gzip": ("", _ALL),
    "install": (f"{_COPY} m,mode= o,owner= g,group=", _LAST),
    "ln": (_COPY, _LAST),
    "mkdir": ("m,mode=", _ALL),
    "mkfifo": ("m,mode=", _ALL),
    "mknod": ("m,mode=", slice(1)),
    "mv": (_COPY, _LAST),
    "nano": ("", _ALL),
    "patch": ("i,input= p,strip= d,directory=", slice(1)),
    "rename": ("", _AFTER_FIRST),
    "rmdir": ("", _ALL),
    "rsync": ("e,rsh= exclude= include= f,filter= exclude-from= files-from= chmod=", _LAST),
    "scrub": ("p,pattern=", _ALL),
    "scp": ("c= F= i= J= l= o= P= S=", _LAST),
    "setfacl": ("m,modify= x,remove= set=", _ALL),
    "split": ("a= b= C= l= n= t=", _SECOND),
    "sponge": ("", _ALL),
    "srm": ("", _ALL),
    "tee": ("", _ALL),
    "touch": ("d,date= r,reference= t=", _ALL),
    "truncate": ("s,size= r,reference=", _ALL),
    "uniq": ("f= s= w=", _SECOND),
    "vi": ("c=", _ALL),
    "vim": ("c=", _ALL),
    "virtualenv": ("p,python=", _ALL),
    "wipe": ("", _ALL),
    "xxd": ("c= g= l= o= s=", _SECOND),
    "xz": ("", _ALL),
    "zip": ("x= i=", slice(1)),
    "zstd": ("", _ALL),
}
#: Programs that write their operands when they are given `in-place`.
_EDITORS = {
    "awk": "i,in-place= F= v= f=",
    "gawk": "i,in-place= F= v= f=",
    "perl": "i,in-place? e,E= I? M? m?",
    "ruby": "i,in-place? e= r? I?",
    "sed": "i,I,in-place? e,expression= f,file=",
    "xattr": "c,d,w,in-place",
    "yq": "i,inplace,in-place",
}
#: Programs that write the value of `output`.
_WITH_OUTPUT = {
    "curl": "o,D,dump-header,c,cookie-jar,output-dir,output= O,remote-name H= d= X= u= w= A=",
    "sort": "o,output=",
    "unzip": "d,output= l,p,t,v,Z,c,prints",
    "wget": "O,output-document,P,directory-prefix,output= spider,prints",
}
#: With one of these options, such a program writes no file after all.
_ONLY_PRINTS = {
    **dict.fromkeys(
        ("bunzip2", "bzip2", "gunzip", "gzip", "xz", "zstd"), "c o stdout l list t test"
    ),
    **dict.fromkeys(_FORMATTERS, "check check-only diff"),
    "patch": "dry-run",
    "rsync": "n dry-run list-only",
    "ssh-keygen": "l y F h help",
}
_GIT = "output= e,edit b,branch= o,origin= c,config= j,jobs= depth= filter= reference= template="
_COMPILERS = ("cc", "clang", "g++", "gcc", "go", "rustc")
_COPIERS = ("cp", "install", "ln", "mv", "rsync")
_TREE_REMOVERS = ("rimraf", "trash", "trash-put")
_REMOVERS = ("rm", "unlink", *_TREE_REMOVERS)
_WILDCARD = r"(\*\*|\*|\?|\[[!^]?\]?[^]]*\])"
_MAX_WILDCARDS = 6
_LONGEST_PATH = 4096


class Write:
    """`path` is absolute and may be a glob. With `is_deep`, all that is below it goes too."""

    def __init__(self, path: str, *, is_deep: bool = False, deletes: bool = False) -> None:
        self.path = path
        self.is_deep = is_deep
        self.deletes = deletes
        self._glob = _compile(path)

    def hits(self, path: str) -> bool:
        """Whether it reaches the path: by name, from a folder above, or at something inside."""
        return f"{self.path}/".startswith(f"{path}/") or self.covers(path)

    def covers(self, path: str) -> bool:
        """Whether it takes the whole of the path: by name, or from a folder above."""
        if not self.is_deep:
            return self.names(path)
        is_above = f"{path}/".startswith(self.path.rstrip("/") + "/")
        return is_above or bool(self._glob and self._glob.match(f"{path}/"))

    def names(self, path: str) -> bool:
        return self.path == path or bool(self._glob and self._glob.fullmatch(f"{path}/"))


def _compile(glob: str) -> re.Pattern[str] | None:
    """A pattern for the paths that it names, each with a final slash."""
    may_be_glob = len(glob) <= _LONGEST_PATH and any(mark in glob for mark in "*?[")
    pieces = re.split(_WILDCARD, glob) if may_be_glob else [glob]
    if not 1 < len(pieces) <= 2 * _MAX_WILDCARDS + 1:
        return None
    pattern = re.escape(pieces[0])
    for wildcard, text in zip(pieces[1::2], pieces[2::2], strict=True):
        skips_hidden = pattern.endswith("/") and wildcard != "**"
        pattern += (r"(?!\.)" if skips_hidden else "") + _as_pattern(wildcard) + re.escape(text)
    return re.compile(pattern + "/", re.DOTALL)


def _as_pattern(wildcard: str) -> str:
    if wildcard.startswith(("[!", "[^")):
        return f"[^/{re.escape(wildcard[2:-1])}]"
    if wildcard.startswith("[") and wildcard[1:-1].isalnum():
        return wildcard
    return {"**": ".*", "*": "[^/]*"}.get(wildcard, "[^/]")


def is_traceable(path: str) -> bool:
    """Whether the file system can be asked about it."""
    return UNKNOWN not in path and len(path) <= _LONGEST_PATH


def real_path(folder: str, word: str, *, follows: bool = True) -> str:
    """Deleting a symbolic link does not follow it, unless it is written with a final slash."""
    path = resolve_path(folder, word)
    if not is_traceable(path):
        return path
    path = os.path.join(folder, word)
    parent, name = os.path.split(path)
    if follows or name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(parent), name)


def writes_of(command: Command) -> list[Write]:
    program, arguments = command.program, command.words[1:]
    if program in _REMOVERS:
        options = Options("r,R,recursive", arguments)
        is_deep = options.has("recursive") or program in _TREE_REMOVERS
        return _removals(command, options.operands, is_deep)
    if program == "shred":  # unlike `rm`, it follows a symlink
        words = [w for w in Options("n= s=", arguments).operands if not w.startswith(NOT_FILES)]
        return [Write(real_path(command.cwd, word), deletes=True) for word in words]
    if program in _ONLY_PRINTS and Options("e=", arguments).has(*_ONLY_PRINTS[program].split()):
        return []
    if program in _WRITERS:
        return _written(command, Options(_WRITERS[program][0], arguments))
    words = [word for word in _outputs(command) if word != "-" and not word.startswith(NOT_FILES)]
    return [Write(real_path(command.cwd, word)) for word in words]


def _outputs(command: Command) -> list[str]:
    program, arguments = command.program, command.words[1:]
    if program in _EDITORS:
        return _edited(program, Options(_EDITORS[program], arguments))
    if program in _WITH_OUTPUT:
        options = Options(_WITH_OUTPUT[program], arguments)
        saves_here = options.has("remote-name") or (
            program in ("unzip", "wget") and options.operands
        )
        here = [f"./{UNKNOWN}"] if saves_here and not options.has("prints") else []
        return options.values.get("output", here)
    if program in _COMPILERS:  # their options are no bundles of letters
        return [path for option, path in pairwise(arguments) if option == "-o"]
    match program:
        case "apply_patch":
            return list(patched_paths("\n".join([*arguments, command.stdin])))
        case "dd":
            # bash expands the `~` of a word that looks like an assignment
            return [os.path.expanduser(word[3:]) for word in arguments if word.startswith("of=")]
        case "git":
            return _written_by_git(GitCall(command))
        case "plutil":
            outputs = [path for option, path in pairwise(arguments) if option == "-o"]
            edits = {"-convert", "-create", "-insert", "-remove", "-replace"} & {*arguments}
            return outputs or (arguments[-1:] if edits else [])
        case "7z" | "7za" | "7zz" if arguments[:1] in (["a"], ["d"], ["u"], ["rn"]):
            return Options("", arguments).operands[1:2]
        case "ssh-keygen":
            named = Options("f= t= N= C= b= R=", arguments).value("f")
            return [named or os.path.expanduser("~/.ssh")]
        case "tar":
            return _written_by_tar(arguments)
    return command.writes


def takes_paths(program: str) -> bool:
    return program in (*_REMOVERS, *_WRITERS, *_EDITORS, "shred", "tar")


def _edited(program: str, options: Options) -> list[str]:
    """Unless an option gives the script, the first operand is it. BSD's sed has `-i ''` too."""
    words = [word for word in options.operands if word]
    has_script = options.has("expression", "file", "e", "E", "f") or program in ("xattr", "yq")
    return words[0 if has_script else 1 :] if options.has("in-place") else []


def _written_by_git(call: GitCall) -> list[str]:
    """What it writes beyond its own repository."""
    options = Options(_GIT, call.arguments)
    words = options.values.get("output", [])
    if call.verb == "config" and options.has("global", "system"):
        sets = len(options.operands) > 1 or options.has(
            "unset", "unset-all", "remove-section", "edit"
        )
        if sets and options.operand(0) != "get" and not options.has("get", "get-all"):
            return [
                os.path.expanduser("~/.gitconfig") if options.has("global") else "/etc/gitconfig"
            ]
    elif call.verb in ("clone", "init"):
        named = options.operand(1 if call.verb == "clone" else 0)
        words = [named or f"./{UNKNOWN}"]
    return [os.path.join(call.folder, word) for word in words]


def _written_by_tar(arguments: list[str]) -> list[str]:
    dashed = [word if word.startswith("-") else f"-{word}" for word in arguments[:1]] + arguments[
        1:
    ]
    options = Options("f,file= C,directory= x,get,extract c,r,u,create exclude= T= X=", dashed)
    folder = options.value("directory") or "."
    if options.has("extract"):
        return [f"{folder}/{UNKNOWN}"]
    removed = options.operands if options.has("remove-files") else []
    archives = options.values.get("file", []) if options.has("create") else []
    return [*archives, *(os.path.join(folder, word) for word in removed)]


def _removals(command: Command, words: list[str], is_deep: bool) -> list[Write]:
    paths = [real_path(command.cwd, word, follows=False) for word in dict.fromkeys(words) if word]
    return [Write(path, is_deep=is_deep, deletes=True) for path in paths]


def _written(command: Command, options: Options) -> list[Write]:
    program, words = command.program, options.operands
    if program == "chmod" and not options.values.keys() & {*"rwx", "reference"}:
        words = words[1:]  # the mode, unless it was read as an option, as `-x` is
    if program == "patch":
        words = [
            os.path.join(options.value("directory"), word) for word in words or [f"./{UNKNOWN}"]
        ]
    which = _ALL if program == "install" and options.has("d") else _WRITERS[program][1]
    targets = options.values.get("target-directory") or words[which]
    paths = [
        # `ln -sf` replaces a link, and leaves alone what it pointed to.
        real_path(command.cwd, word, follows=program != "ln")
        for word in targets
        if word != "-" and not word.startswith(NOT_FILES)
    ]
    if program == "mv" and not paths:  # onto /dev/null
        return _removals(command, words[:-1], is_deep=True)
    if program not in _COPIERS or not paths or which == _ALL:
        return list(map(Write, paths))
    sources = words if options.has("target-directory") else words[:-1]
    pruned = []
    if program == "rsync" and any(n == "del" or n.startswith("delete") for n in options.values):
        from leopold_hooks.guard.mirroring import pruned_by_rsync

        pruned = _removals(command, pruned_by_rsync(options, command.cwd), is_deep=True)
    if UNKNOWN not in paths[0] and os.path.isdir(paths[0]):
        paths = [resolve_path(paths[0], os.path.basename(word.rstrip("/"))) for word in sources]
    moves = program == "mv" or options.has("remove-source-files")
    moved = _removals(command, sources if moves else [], is_deep=True)
    # A folder that is copied in may bring any file with it.
    copies = [Write(path, is_deep=os.path.basename(path) in (".git", FOLDER)) for path in paths]
    return copies + [Write(write.path, is_deep=True) for write in moved] + pruned
