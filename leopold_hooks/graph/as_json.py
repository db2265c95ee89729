"""A plan and its findings for programs, in the shape that Jonhvmp/leopold prints.

Nodes and edges are written as text: building them as dicts first takes three times as long.
"""

from __future__ import annotations

import json
from json.encoder import encode_basestring_ascii as quoted

from leopold_hooks.graph.finding import Finding
from leopold_hooks.graph.report import Report
from leopold_hooks.graph.tasks import Tasks, group_tasks
from leopold_hooks.parsing.plan.model import Item, Plan, Route

_FINDING_FIELDS = ("code", "line", "index", "items", "target", "key", "message", "fix")


def _node(item: Item) -> str:
    needs = ", ".join(map(quoted, item.needs)) if item.needs else ""
    emits = ", ".join(map(_signal, item.emits)) if item.emits else ""
    return (
        f'{{"index": {item.index}, "line": {item.line}, "text": {quoted(item.text)},'
        f' "done": {"true" if item.done else "false"}, "kind": "{item.kind}",'
        f' "label": {quoted(item.label)}, "needs": [{needs}], "emits": [{emits}]}}'
    )


def _signal(signal: tuple[str, str]) -> str:
    return f'{{"key": {quoted(signal[0])}, "value": {quoted(signal[1])}}}'


def _route(source: int, route: Route) -> str:
    when, target, test = quoted(route.when), str(route.target), '"status"'
    if "=" in when:
        key, value = quoted(route.key), quoted(route.value)
        test = f'"signal", "key": {key}, "op": "{route.op}", "value": {value}'
    return (
        f'{{"from": {source}, "to": {target}, "kind": "route", "when": {when},'
        f' "condition": {{"when": {when}, "target": {target}, "kind": {test}}}}}'
    )


def _findings(findings: list[Finding], **extra: str) -> str:
    rows = (((name, getattr(each, name)) for name in _FINDING_FIELDS) for each in findings)
    return json.dumps([{k: v for k, v in row if v is not None} | extra for row in rows])


def _numbers(numbers: tuple[int, ...]) -> str:
    return str(numbers[0]) if len(numbers) == 1 else ", ".join(map(str, numbers))


def _tasks(tasks: Tasks) -> str:
    rows, after, written = [], tuple[int, ...](), ""
    is_each_box = tasks.shape == "box"
    for task in tasks.items:
        if task.after is not after:  # the tasks of a phase share it
            after, written = task.after, _numbers(task.after)
        boxes = task.index if is_each_box else _numbers(task.boxes)
        rows.append(
            f'{{"index": {task.index}, "items": [{boxes}],'
            f' "after": [{written}], "optional": {"true" if task.is_optional else "false"}}}'
        )
    return ", ".join(rows)


def as_json(path: str, plan: Plan, report: Report, tasks: Tasks | None = None) -> str:
    """One line, so that several plans give JSON Lines."""
    tasks = tasks or group_tasks(plan)
    edges = [
        f'{{"from": {earlier}, "to": {item.index}, "kind": "after"}}'
        for item in plan.items
        for earlier in item.after
    ]
    edges += [_route(item.index, route) for item in plan.items for route in item.routes]
    return (
        f'{{"plan": {quoted(path)}, "nodes": [{", ".join(map(_node, plan.items))}],'
        f' "edges": [{", ".join(edges)}], "diagnostics": {_findings(report.diagnostics)},'
        f' "warnings": {_findings(report.warnings, severity="warning")},'
        f' "shape": "{tasks.shape}", "tasks": [{_tasks(tasks)}]}}'
    )
