"""Whether a project's config and catalogs can be used. It calls no provider."""

import os
from collections.abc import Iterator, Sequence

from leopold_hooks.decisions.catalog import load_catalog
from leopold_hooks.decisions.contract import DecisionError
from leopold_hooks.decisions.providers import Provider, load_config
from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.catalogs import CONFIG, catalog_names, decisions_folder, document_path
from leopold_hooks.store.project import Project

Line = tuple[bool, str]  # whether all is well, and what was found


def _active_provider(folder: str) -> tuple[Provider | None, Line]:
    config = load_config(folder)
    if config.chooses_none:
        return None, (True, "provider none: nothing is asked")
    try:
        provider = config.provider()
    except DecisionError as error:
        return None, (False, one_line(str(error)))
    described = f"provider {provider.name}, model {provider.model}: {provider.label}"
    return provider, (True, one_line(described))


def _key_line(provider: Provider) -> Line:
    if not provider.auth_env:
        return True, "no key is needed"
    if provider.key:
        return True, f"{provider.auth_env} is set"
    return False, f"{provider.auth_env} is not set. Export it in the shell that starts the run."


def _catalog_line(folder: str, name: str, provider: Provider | None) -> Line:
    try:
        load_catalog(folder, name, provider)
    except DecisionError as error:
        return False, one_line(str(error))
    return True, one_line(f"{name}.json is valid")


def _is_configured(folder: str) -> bool:
    return bool(catalog_names(folder)) or not load_config(folder).chooses_none


def decisions_health(project: Project) -> list[Line]:
    """Empty with nothing configured: a feature that nobody chose is absent, not ailing."""
    folder = decisions_folder(project)
    if not _is_configured(folder):
        return []
    provider, provider_line = _active_provider(folder)
    lines = [provider_line, _key_line(provider)] if provider else [provider_line]
    return lines + [_catalog_line(folder, name, provider) for name in catalog_names(folder)]


def _check_folder(folder: str, names: set[str]) -> Iterator[Line]:
    provider, provider_line = _active_provider(folder)
    if CONFIG in names:
        # Another provider can make every catalog invalid.
        names = {*catalog_names(folder), *names} - {CONFIG}
        yield provider_line
    for name in sorted(names):
        yield _catalog_line(folder, name, provider)


def check_files(paths: Sequence[str], project: Project | None) -> list[Line]:
    """Each file against the config beside it; with no paths, all of the project's.

    A missing key is no fault here, so that a teammate without one can still commit.
    """
    if not paths:
        if project is None or not _is_configured(decisions_folder(project)):
            return [(True, "No decisions are configured.")]
        return list(_check_folder(decisions_folder(project), {CONFIG}))
    names_by_folder: dict[str, set[str]] = {}
    for path in paths:
        folder, name = os.path.split(path.removesuffix(".json"))
        if not (path.endswith(".json") and os.path.isfile(document_path(folder, name))):
            raise InputError(
                f"{path} is not a .json file. Give the path of a catalog, or none to check all."
            )
        names_by_folder.setdefault(folder or os.curdir, set()).add(name)
    return [
        (is_well, f"{one_line(folder)}: {text}")
        for folder, names in names_by_folder.items()
        for is_well, text in _check_folder(folder, names)
    ]
