"""Where package managers and compilers keep their caches, which a session may write to."""

import os

#: Each in the home folder, with the program that needs it, if a sandbox must find it there.
CACHES = {
    ".cache": "sh",
    "Library/Caches": "",
    "Library/Developer/Xcode/DerivedData": "",
    ".npm": "npm",
    ".local/share/pnpm/store": "pnpm",
    ".pnpm-store": "",
    "Library/pnpm/store": "",
    ".yarn/berry": "yarn",
    ".yarn/cache": "",
    ".bun/install/cache": "bun",
    ".cargo/registry": "cargo",
    ".cargo/git": "cargo",
    "go/pkg": "go",
    ".m2/repository": "mvn",
    ".gradle/caches": "gradle",
    ".ivy2/cache": "",
    ".nuget/packages": "dotnet",
    ".pub-cache": "",
    ".ccache": "",
}
_VARIABLES = ("XDG_CACHE_HOME", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE")


def cache_folders() -> list[str]:
    """Those in the home folder, and those that a variable names. They need not exist."""
    moved = filter(None, map(os.environ.get, _VARIABLES))
    return [*(os.path.expanduser(f"~/{name}") for name in CACHES), *moved]
