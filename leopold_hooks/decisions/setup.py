"""Chooses a provider and adds catalogs, keeping all that a person has edited."""

import re
from collections.abc import Iterator

from leopold_hooks.atomic import write_atomic
from leopold_hooks.decisions.contract import VERSION, DecisionError, Json
from leopold_hooks.decisions.health import decisions_health
from leopold_hooks.decisions.providers import (
    NONE,
    SHIPPED,
    default_limits,
    is_loopback,
    load_config,
    parse_provider,
)
from leopold_hooks.errors import InputError
from leopold_hooks.shipped import shipped_text
from leopold_hooks.store.catalogs import CONFIG, decisions_folder, document_path, has_catalog
from leopold_hooks.store.files import write_json
from leopold_hooks.store.project import Project

#: The shipped catalogs, and what each has a model do.
CATALOGS = {
    "permission": "scores the commands that an agent asks leave to run",
    "routing": "picks each item's effort, from its text and the start of the charter",
    "review": "merges review findings and drops matters of taste",
    "triage": "classifies issues for `leopold triage`",
}
_REQUIRED_FLAGS = {"endpoint": "--endpoint URL", "model": "--model NAME"}


def _new_descriptor(name: str, changes: Json) -> Json:
    if not (name in SHIPPED or (re.fullmatch(r"\w[\w.-]*", name) and "endpoint" in changes)):
        raise InputError(
            f"{name!r} is not a provider. Choose {', '.join(SHIPPED)} or {NONE}, "
            "or describe your own with --endpoint and --model."
        )
    descriptor = {"name": name, **SHIPPED.get(name, SHIPPED["generic"])}
    endpoint = changes.get("endpoint", descriptor["endpoint"])
    if is_loopback(endpoint) and not descriptor["endpoint"]:
        del descriptor["auth_env"]
    return descriptor | default_limits(name, endpoint)


def _updated_descriptor(name: str, kept: object, changes: Json) -> Json:
    descriptor = (kept if isinstance(kept, dict) else _new_descriptor(name, changes)) | changes
    if "calibrated" in changes:
        descriptor["calibration_source"] = "operator-declared"
    if descriptor.get("endpoint") and descriptor.get("model"):
        try:
            parse_provider(name, descriptor)
        except DecisionError as error:
            raise InputError(f"{error} Nothing was changed.") from None
    return descriptor


def choose_provider(project: Project, name: str, given: Json) -> None:
    """`given` holds descriptor fields from the command line; `None` leaves one as it is."""
    folder = decisions_folder(project)
    config = load_config(folder)
    if config.problem:
        raise InputError(f"{config.problem} Nothing was changed.")
    providers = dict(config.fields.get("providers", {}))
    if name != NONE:
        changes = {field: value for field, value in given.items() if value is not None}
        providers[name] = _updated_descriptor(name, providers.get(name), changes)
    fields = {"version": VERSION, **config.fields, "provider": name, "providers": providers}
    write_json(document_path(folder, CONFIG), fields)


def absent_catalogs(project: Project) -> list[str]:
    return [name for name in CATALOGS if not has_catalog(project, name)]


def add_catalog(project: Project, name: str) -> None:
    text = shipped_text(f"templates/decisions/{name}.json")
    write_atomic(document_path(decisions_folder(project), name), text.encode())


def setup_report(project: Project, name: str) -> Iterator[str]:
    """Where things stand after `use`, and what is left to do."""
    yield f"The provider is {name}, in .leopold/decisions/config.json."
    if name == NONE:
        return
    for is_well, line in decisions_health(project):
        yield f"  {'ok   ' if is_well else 'to do'}  {line}"
    descriptor = load_config(decisions_folder(project)).fields["providers"][name]
    if lacking := [flag for field, flag in _REQUIRED_FLAGS.items() if not descriptor.get(field)]:
        yield f"\nTo finish, run `leopold decisions use {name} {' '.join(lacking)}`."
    if not descriptor.get("calibrated"):
        yield (
            f"\n{name} is uncalibrated, so the shipped thresholds do not carry over to it. In each "
            f'catalog, choose its own bars (start high) and add "thresholds_for": "{name}".'
        )
    if absent := absent_catalogs(project):
        yield f"\nTo add a catalog, run `leopold decisions use {name} --catalog NAME`:"
        yield from (f"  {catalog:<10}  {CATALOGS[catalog]}" for catalog in absent)
