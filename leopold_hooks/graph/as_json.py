"""A plan and its findings for programs, in the shape that Jonhvmp/leopold prints."""

from __future__ import annotations

import json

from leopold_hooks.graph.finding import Finding
from leopold_hooks.graph.report import Report
from leopold_hooks.parsing.plan_model import Item, Plan, Route

Json = dict[str, object]


def _node(item: Item) -> Json:
    return {
        "index": item.index,
        "line": item.line,
        "text": item.text,
        "done": item.done,
        "kind": item.kind,
        "label": item.label,
        "needs": item.needs,
        "emits": [{"key": key, "value": value} for key, value in item.emits] if item.emits else (),
    }


def _route(source: int, route: Route) -> Json:
    when, target = route.when, route.target
    condition: Json = {"when": when, "target": target, "kind": "status"}
    if "=" in when:
        condition |= {"kind": "signal", "key": route.key, "op": route.op, "value": route.value}
    return {"from": source, "to": target, "kind": "route", "when": when, "condition": condition}


def _finding(finding: Finding) -> Json:
    fields = ("code", "line", "index", "items", "target", "key", "message", "fix")
    return {name: value for name in fields if (value := getattr(finding, name)) is not None}


def as_json(path: str, plan: Plan, report: Report) -> str:
    """One line, so that several plans give JSON Lines."""
    items = plan.items
    waits = [
        {"from": each, "to": item.index, "kind": "after"} for item in items for each in item.after
    ]
    routes = [_route(item.index, route) for item in items for route in item.routes]
    document = {
        "plan": path,
        "nodes": [_node(item) for item in items],
        "edges": waits + routes,
        "diagnostics": [_finding(finding) for finding in report.diagnostics],
        "warnings": [_finding(finding) | {"severity": "warning"} for finding in report.warnings],
    }
    return json.dumps(document, check_circular=False)
