"""The hooks of a person's own client. They name this machine's paths, so git never sees them."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from leopold_hooks.harness.clients import installed_clients
from leopold_hooks.harness.config_files import (
    json_with_hooks,
    json_without_hooks,
    parse_config,
    toml_with_hooks,
)
from leopold_hooks.harness.hooks import Json, hook_config, shipped_config
from leopold_hooks.harness.registry import CLIENTS, DRIVEN, is_wired
from leopold_hooks.parsing.marked_block import block_lines, with_block, without_block
from leopold_hooks.wiring.edits import Edit, blaming, read_text
from leopold_hooks.wiring.receipt import Change, Receipt
from leopold_hooks.wiring.site import Site, is_tracked, shown


def chosen_clients(choice: str | None) -> list[str]:
    """Those that `--harness` stands for. Without it, those on the PATH."""
    if choice is None:
        return list(installed_clients())
    return list(dict.fromkeys([*DRIVEN, *installed_clients()])) if choice == "all" else [choice]


def trust_advice(changed: Iterable[str]) -> Iterator[str]:
    """For the clients whose hooks are new or different."""
    for client in (CLIENTS[harness] for harness in changed):
        if client.asks_for_trust:
            yield (
                f"{client.title} skips hooks that you have not trusted. "
                f"Start `{client.program}` here and trust them."
            )


def _is_toml(path: Path) -> bool:
    return path.suffix == ".toml"


def _remover(harness: str, path: Path) -> Change:
    if _is_toml(path):
        return without_block
    return partial(json_without_hooks, name=shown(path), ours=shipped_config(harness))


def _exclude_file(site: Site) -> Path:
    return site.common_dir / "info" / "exclude"


def wired_files(site: Site, harness: str) -> list[Path]:
    paths = (
        checkout / name for checkout in site.checkouts for name in CLIENTS[harness].project_files
    )
    return [path for path in paths if is_wired(str(path))]


def read_config(path: Path) -> Json:
    with blaming(path):
        return parse_config(read_text(path) or "", shown(path))


def file_to_wire(checkout: Path, harness: str) -> str | None:
    """A tracked file would carry this machine's paths to the rest of the team."""
    return next(
        (name for name in CLIENTS[harness].project_files if not is_tracked(checkout / name)), None
    )


def wiring_edits(site: Site, receipt: Receipt, harnesses: Iterable[str]) -> Iterator[Edit]:
    patterns = []
    for harness in harnesses:
        for checkout in site.checkouts:
            if name := file_to_wire(checkout, harness):
                path = checkout / name
                merge = toml_with_hooks if _is_toml(path) else json_with_hooks
                add = partial(merge, name=shown(path), ours=hook_config(harness))
                yield receipt.adding(path, add, _remover(harness, path))
                patterns.append(f"/{name}")

    def exclude(text: str) -> str:
        return with_block(text, sorted({*block_lines(text), *patterns}))

    if patterns:
        yield receipt.adding(_exclude_file(site), exclude, without_block)


def unwiring_edits(site: Site, receipt: Receipt) -> Iterator[Edit]:
    removers = {
        path: _remover(harness, path) for harness in CLIENTS for path in wired_files(site, harness)
    }
    for path, remove in {**removers, _exclude_file(site): without_block}.items():
        if not receipt.is_shared(path):
            yield receipt.removing(path, remove)
