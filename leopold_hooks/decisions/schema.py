"""The JSON Schemas of a catalog and a config, built from the contract's constants.

Each `description` completes "… must be", so that a violation reads as a sentence.
"""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from leopold_hooks.decisions.contract import (
    FEWEST_OPTIONS,
    MOST_LEVELS,
    MOST_OPTIONS,
    NOUL_OUTCOMES,
    QUESTION_TYPES,
    VERSION,
    Json,
)
from leopold_hooks.parsing.text import one_line

LONGEST_TIMEOUT_MS = 600_000


def _object(description: str, required: Json, optional: Json) -> Json:
    fields = {"required": list(required), "properties": required | optional}
    return {"type": "object", "description": description, **fields}


def _mapping(description: str, values: Json | bool) -> Json:
    return {"type": "object", "description": description, "additionalProperties": values}


def _one_of(*words: str) -> Json:
    return {"enum": list(words), "description": " or ".join(f'"{word}"' for word in words)}


def _text(description: str) -> Json:
    return {"type": "string", "pattern": r"\S", "description": description}


_NOT_EMPTY = {"pattern": r"\S", "minProperties": 1, "minItems": 1}
_CONTENT = {"type": ["string", "object", "array"], "description": "text, an object or a list"}
_OPTIONAL_CONTENT = {
    "type": ["string", "object", "array", "null"],
    "description": "text, an object, a list or null",
}
_BAR = {"type": "number", "minimum": 0, "maximum": 1, "description": "a number from 0 to 1"}
_COUNT = {"type": "integer", "minimum": 1, "description": "a whole number above 0"}
_SWITCH = {"type": "boolean", "description": "true or false"}

_CRITERIA = {
    "choice": _mapping(
        f"an object of {FEWEST_OPTIONS} to {MOST_OPTIONS} options", _OPTIONAL_CONTENT
    )
    | {"minProperties": FEWEST_OPTIONS, "maxProperties": MOST_OPTIONS},
    "score": {
        "type": "array",
        "description": f"a list of {FEWEST_OPTIONS} to {MOST_LEVELS} levels, lowest first",
        "items": _CONTENT,
        "minItems": FEWEST_OPTIONS,
        "maxItems": MOST_LEVELS,
    },
    "noul": _mapping('an object with no keys but "true" and "false"', False)
    | {"type": ["object", "null"], "properties": dict.fromkeys(NOUL_OUTCOMES, _OPTIONAL_CONTENT)},
}
_QUESTION = _object(
    "an object with a type and instructions",
    {
        "type": _one_of(*QUESTION_TYPES),
        "instructions": _CONTENT | _NOT_EMPTY | {"description": "text or structure, not empty"},
    },
    {"criteria": {}},
) | {
    "allOf": [
        {
            "if": {"type": "object", "required": ["type"], "properties": {"type": {"const": kind}}},
            "then": {
                "required": [] if kind == "noul" else ["criteria"],
                "properties": {"criteria": _CRITERIA[kind]},
            },
        }
        for kind in QUESTION_TYPES
    ]
}
THRESHOLDS = _object(
    "an object with floor, escalate and act",
    dict.fromkeys(("floor", "escalate", "act"), _BAR),
    dict.fromkeys(("act_raise", "act_lower"), _BAR),
)
CATALOG = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | _object(
    "an object with version, questions and thresholds",
    {
        "version": _one_of(VERSION),
        "questions": _mapping("an object of questions by id", _QUESTION),
        "thresholds": _mapping("an object of thresholds by question id", THRESHOLDS),
    },
    {"thresholds_for": _text("a provider's name")},
)
CONFIG = _object(
    "an object with provider and providers",
    {},
    {
        "version": _one_of(VERSION),
        "provider": {"type": ["string", "null"], "description": "a provider's name"},
        "providers": _mapping("an object of descriptors by name", True),
    },
)
DESCRIPTOR = _object(
    "an object with an endpoint and a model",
    {"endpoint": _text("a URL"), "model": _text("the name of a pinned model")},
    {
        "calibrated": _SWITCH,
        "calibration_source": {"type": "string", "description": "text"},
        "auth_env": {
            "type": ["string", "null"],
            "pattern": r"^([A-Za-z_]\w*)?$",
            "description": "the name of an environment variable, never the key itself",
        },
        "timeout_ms": _COUNT
        | {"maximum": LONGEST_TIMEOUT_MS, "description": f"a number, 1 to {LONGEST_TIMEOUT_MS}"},
        "max_options": _COUNT,
        "max_state_tokens": _COUNT,
        "string_criteria": _SWITCH,
    },
)


def _misspelt(schema: Json, value: object, path: tuple[str, ...]) -> Iterator[str]:
    """Unknown fields are kept for other tools, but `act_rise` would be ignored in silence."""
    if not isinstance(value, dict):
        return
    known = schema.get("properties", {})
    absent = [name for name in known if name not in value]
    for name, part in value.items():
        inner = known.get(name, schema.get("additionalProperties"))
        if isinstance(inner, dict):
            yield from _misspelt(inner, part, (*path, name))
        elif not name.startswith(("_", "$")):
            for meant in get_close_matches(name.lower(), absent, n=1, cutoff=0.85):
                yield f"{'.'.join((*path, name))} is not a field. Did you mean {meant}?"


def schema_problems(schema: Json, value: Any, *path: str) -> list[str]:
    """Each names the field by its path, and never repeats the value."""
    from jsonschema import Draft202012Validator  # slow to load, and most projects ask nothing

    problems = list(_misspelt(schema, value, path))
    for error in Draft202012Validator(schema).iter_errors(value):
        where = (*path, *map(str, error.absolute_path))
        broken: Any = error.schema
        if error.validator == "required":
            absent = [name for name in broken["required"] if name not in error.instance]
            problems += [f"{'.'.join((*where, name))} is missing." for name in absent]
        else:
            problems.append(f"{'.'.join(where) or 'the file'} must be {broken['description']}.")
    return [one_line(problem, 300) for problem in dict.fromkeys(problems)]
