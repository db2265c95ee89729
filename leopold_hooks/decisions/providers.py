"""Which model answers: the shipped descriptors, and the one that a project has chosen."""

import os
import re
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Literal, cast
from urllib.parse import urlsplit

from leopold_hooks.decisions import schema
from leopold_hooks.decisions.contract import MOST_OPTIONS, DecisionError, Json
from leopold_hooks.errors import InputError
from leopold_hooks.store.catalogs import CONFIG, document_path, read_document

NONE = "none"
PROVIDER_VARIABLE = "LEOPOLD_DECISIONS_PROVIDER"
MOST_CHAT_OPTIONS = 64
_SYSTEM_ONE_LIMITS = {"timeout_ms": 5000, "max_options": MOST_OPTIONS, "max_state_tokens": 32000}
_CHAT_LIMITS = _SYSTEM_ONE_LIMITS | {"timeout_ms": 20000, "max_options": MOST_CHAT_OPTIONS}
_OPERATOR_DECLARED = "operator-declared"
_MOVING_ALIAS = re.compile(r"(^|[-:/])(latest|preview|stable)$|(^|/)jev$", re.IGNORECASE)

SHIPPED: dict[str, Json] = {
    "jev": {
        "endpoint": "https://api.typesafe.ai/v1/systemone",
        "model": "jev-1.13.0",
        "calibrated": True,
        "calibration_source": "trained",
        "auth_env": "TYPESAFE_API_KEY",
    },
    "generic": {
        "endpoint": "",
        "model": "",
        "calibrated": False,
        "calibration_source": _OPERATOR_DECLARED,
        "auth_env": "LEOPOLD_DECISIONS_API_KEY",
    },
    "openrouter": {
        "endpoint": "https://openrouter.ai/api/v1/chat/completions",
        "model": "",
        "calibrated": False,
        "auth_env": "OPENROUTER_API_KEY",
    },
    "vercel": {
        "endpoint": "https://ai-gateway.vercel.sh/v1/chat/completions",
        "model": "",
        "calibrated": False,
        "auth_env": "AI_GATEWAY_API_KEY",
    },
}

Source = Literal["explicit", "config", "env", "none"]


@dataclass(frozen=True)
class Provider:
    name: str
    endpoint: str
    model: str
    timeout_ms: int
    max_options: int
    max_state_tokens: int
    calibrated: bool = False
    calibration_source: str = ""
    auth_env: str | None = None
    #: The server takes only plain strings as criteria, as Ollama does.
    string_criteria: bool = False

    @property
    def speaks_chat(self) -> bool:
        return _speaks_chat(self.name, self.endpoint)

    @property
    def key(self) -> str:
        """Read when it is needed, so that no value ever holds it."""
        return os.environ.get(self.auth_env or "", "").strip()

    @property
    def label(self) -> str:
        """A claim that nobody checked must never read like one that somebody did."""
        if not self.calibrated:
            return "UNCALIBRATED — thresholds not portable"
        if self.calibration_source == _OPERATOR_DECLARED:
            return "calibrated (operator-declared, unverified)"
        return "calibrated"


def _speaks_chat(name: str, endpoint: str) -> bool:
    """The route decides, since the gateways serve both wires."""
    route = endpoint.partition("?")[0].rstrip("/")
    is_gateway = name in ("openrouter", "vercel")
    return route.endswith("/chat/completions") or (is_gateway and not route.endswith("/systemone"))


def default_limits(name: str, endpoint: str) -> Json:
    return dict(_CHAT_LIMITS if _speaks_chat(name, endpoint) else _SYSTEM_ONE_LIMITS)


def is_loopback(endpoint: str) -> bool:
    try:
        host = urlsplit(endpoint).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _provider_problem(provider: Provider) -> str | None:
    url = re.fullmatch(r"(https?)://([^\s/?#]+)\S*", provider.endpoint)
    is_local = is_loopback(provider.endpoint)
    if not url or not (url[1] == "https" or is_local):
        return "endpoint must be an https URL; http is only for loopback."
    if "@" in url[2]:
        return "endpoint must hold no credentials. Name the key's variable in auth_env."
    if not (provider.auth_env or is_local):
        return "auth_env is missing. Only a loopback endpoint may go without a key."
    if not provider.speaks_chat and _MOVING_ALIAS.search(provider.model):
        return (
            f'model "{provider.model}" is a moving alias. Pin a version: thresholds fit one model.'
        )
    return None


def parse_provider(name: str, descriptor: object) -> Provider:
    problems = schema.schema_problems(schema.DESCRIPTOR, descriptor, "providers", name)
    if problems:
        raise DecisionError("validation", f"config.json: {' '.join(problems)}")
    written = cast(Json, descriptor)
    known = {key: written[key] for key in schema.DESCRIPTOR["properties"] if key in written}
    provider = Provider(name, **default_limits(name, written["endpoint"]) | known)
    if problem := _provider_problem(provider):
        raise DecisionError("validation", f"config.json: providers.{name}.{problem}")
    return provider


@dataclass(frozen=True)
class Config:
    """What `config.json` holds. `problem` says why it could not be read."""

    fields: Json
    problem: str = ""

    @property
    def choice(self) -> tuple[str, Source]:
        """The file outranks the environment, because a file shows in a diff."""
        if name := self.fields.get("provider"):
            return name, "config"
        if name := os.environ.get(PROVIDER_VARIABLE):
            return name, "env"
        return NONE, "none"

    @property
    def chooses_none(self) -> bool:
        return self.choice[0] == NONE and not self.problem

    def provider(self) -> Provider:
        name = self.choice[0]
        if self.problem or name == NONE:
            detail = self.problem or "No provider is chosen. Run `leopold decisions use PROVIDER`."
            raise DecisionError("no_provider", detail)
        if name not in self.fields.get("providers", {}):
            detail = f'config.json has no descriptor for "{name}". Run `leopold decisions use`.'
            raise DecisionError("no_provider", detail)
        return parse_provider(name, self.fields["providers"][name])


def load_config(folder: str) -> Config:
    """A broken file means no provider: a typo must not end a run."""
    path = document_path(folder, CONFIG)
    if not os.path.exists(path):
        return Config({})
    try:
        fields = read_document(path)
    except InputError as error:
        return Config({}, str(error))
    if problems := schema.schema_problems(schema.CONFIG, fields):
        return Config({}, f"config.json: {' '.join(problems)}")
    return Config(cast(Json, fields))
