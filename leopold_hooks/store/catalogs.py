"""`.leopold/decisions/`: the provider's config, and one catalog of questions for each user."""

import os

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.json_text import parse_json
from leopold_hooks.store.project import Project

FOLDER = "decisions"
CONFIG = "config"
PERMISSION, ROUTING, REVIEW, TRIAGE = "permission", "routing", "review", "triage"
_LARGEST_FILE = 1 << 20


def decisions_folder(project: Project) -> str:
    return project.path(FOLDER)


def document_path(folder: str, name: str) -> str:
    """Where the config, or the catalog of that name, is kept."""
    return os.path.join(folder, f"{name}.json")


def has_catalog(project: Project, name: str) -> bool:
    return os.path.exists(document_path(decisions_folder(project), name))


def catalog_names(folder: str) -> list[str]:
    files = map(os.path.splitext, os.listdir(folder) if os.path.isdir(folder) else [])
    return sorted(name for name, suffix in files if suffix == ".json" and name != CONFIG)


def read_document(path: str) -> object:
    name = os.path.basename(path)
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except FileNotFoundError:
        raise InputError(
            f"There is no {name}. Write it, or add a shipped one with `leopold decisions use`."
        ) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Mend or move it.") from None
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{name} is larger than 1 MiB. Shorten it.")
    return parse_json(data, name)
