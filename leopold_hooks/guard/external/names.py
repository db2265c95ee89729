"""What a name says: that of a script or a build target, of an MCP tool or a remote method."""

_SCRIPT_ENDINGS = "sh bash zsh py js mjs cjs ts mts rb pl ps1 php"

_SHIPS = {"deploy", "redeploy", "undeploy", "publish", "unpublish"}
#: These ship only beside `_WHAT_AND_WHERE`, since `release-notes` and `assembleRelease` do not.
_MAY_SHIP = {"release", "push", "upload", "ship", "promote", "rollout"}
_WHAT_AND_WHERE = """
    all alpha and app beta canary chart ci create crates cut do docker docs gh github helm image
    images latest live major minor new next npm package packages patch prod production pypi rc run
    s3 semantic site stable stage staging tag to version
"""
#: A name that starts with one of these is about shipping, and does not ship.
_ABOUT = """
    build bundle clean compile db describe fix format gen generate get is list migrate mock pack
    parse pre prep prepare print prisma render setup show test tests update watch
"""
_REHEARSES = """
    check checks config diff dry dryrun help helpers info lib lint local localhost log logs notes
    plan preflight simulate spec status utils validate verify
"""

_TOOL_READS = """
    browse check count describe download fetch find get is list lookup preview query read search
    show validate view
"""
_TOOL_WRITES = "add clear create edit insert mark move put rename reset save set update write"
_TOOL_HARMS = """
    del delete deploy destroy drop erase forward merge post publish purge push remove reply rm send
    terminate trash truncate unpublish wipe
"""


def _words(name: str) -> list[str]:
    """`deploy:prod`, `deploy_prod` and `deployProd` are the same two words."""
    letters = []
    for before, letter in zip(f" {name}", name[:200], strict=False):
        if letter.isupper() and before.islower():
            letters.append(" ")
        letters.append(letter.lower() if letter.isalnum() else " ")
    return "".join(letters).split()


def says_ship(name: str) -> bool:
    """Whether a script or target of this name publishes or deploys."""
    words = _words(name)
    if not (_SHIPS | _MAY_SHIP).intersection(words):
        return False
    if "and" in words:
        words = words[words.index("and") + 1 :] or words
    if words[0] in _ABOUT.split() or {*words} & {*_REHEARSES.split()}:
        return False
    rest = {*words} - _MAY_SHIP
    return bool(_SHIPS & rest) or (rest != {*words} and rest <= {*_WHAT_AND_WHERE.split()})


def is_script(name: str) -> bool:
    return "." in name and name.rpartition(".")[2] in _SCRIPT_ENDINGS.split()


def is_shipping_script(path: str) -> bool:
    name = path.rpartition("/")[2]
    stem, dot, _ = name.rpartition(".")
    if dot and not is_script(name):
        return False
    is_test = _words(stem)[-1:] == ["test"] or "/tests/" in f"/{path}"
    return says_ship(stem or name) and not is_test


def says_harm(tool: str) -> bool:
    """Whether an MCP tool's name says that it deletes, sends, merges or publishes.

    Its first verb decides, so `get_merge_request` reads and `create_merge_request` does not merge.
    """
    if not tool.startswith("mcp__"):
        return False
    words = _words(tool.removeprefix("mcp__").partition("__")[2])
    clauses = " ".join(words).replace("merge request", "request").split(" and ")
    return "drag" not in words and any(map(_first_verb_harms, clauses))


def says_read(tool: str) -> bool:
    """Whether an MCP tool's name says that it reads, and no more."""
    return names_a_read(tool.removeprefix("mcp__").partition("__")[2])


def names_a_read(function: str) -> bool:
    words = _words(function)
    verbs = (
        word for word in words if word in f"{_TOOL_READS} {_TOOL_HARMS} {_TOOL_WRITES}".split()
    )
    return next(verbs, "") in _TOOL_READS.split() and not {"and", "or"} & {*words}


def _first_verb_harms(clause: str) -> bool:
    words = clause.split()
    if "post" in words and words[-1] in _TOOL_READS.split():  # as in `API-post-search`
        return False
    verbs = [*_TOOL_READS.split(), *_TOOL_HARMS.split(), "create", "update"]
    return next((word for word in words if word in verbs), "") in _TOOL_HARMS.split()
