// All that is known of the chosen item.

import { badge, block, code, element, faint, goTo, list, log, prose, section } from "./dom.js";
import { refusalCard } from "./run-panel.js";

const KEYS = [
  ["↑ ↓", "previous, next item"],
  ["n", "follow the item in hand"],
  ["+ − 0", "zoom in, out, fit"],
  ["Shift + arrows", "pan"],
  ["Esc", "choose none"],
];

const MOST_NAMED = 12;
const MARKS = { ran: "$ ", said: "", printed: "" };
const DIFF_LINES = { "+": "added", "-": "removed", "@": "place" };

function terms(pairs) {
  const rows = pairs.map(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("dl", {}, rows);
}

function edges({ after, routes }) {
  return list([
    after.length > 0 && [
      "after ",
      after.slice(-MOST_NAMED).map((index) => [goTo(index), " "]),
      after.length > MOST_NAMED && `and ${after.length - MOST_NAMED} more`,
    ],
    ...routes.map(({ when, target, taken }) => [
      ["on ", code(when), " → ", goTo(target), " "],
      taken && badge("taken"),
    ]),
  ]);
}

function signals({ emitted, emits, needs }) {
  const unsent = emits.filter(([key]) => !Object.hasOwn(emitted, key));
  return list([
    ...Object.entries(emitted).map(([key, value]) => ["emitted ", code(`${key}=${value}`)]),
    ...unsent.map(([key, value]) => ["may emit ", code(`${key}=${value}`)]),
    ...Object.entries(needs).map(([key, value]) =>
      value === null ? ["needs ", code(key), ", not yet set"] : ["needs ", code(`${key}=${value}`)],
    ),
  ]);
}

function checks(item) {
  return item.checks.map(({ command, exit, output }) => [
    element("p", {}, exit ? badge("failed", `exit ${exit}`) : badge("done", "passed"), " ", code(command)),
    log(output),
  ]);
}

function reviews(item) {
  if (item.reviews.length === 0) return list(item.findings.map(prose));
  const verdict = (ok) => (ok ? badge("done", "passed") : badge("failed", "blocked"));
  return item.reviews.map(({ round, ok, findings, verdicts }) => [
    element("p", {}, `Round ${round || "?"} `, verdict(ok)),
    list([...findings, ...verdicts.flatMap(({ remarks }) => remarks)].map(prose)),
  ]);
}

function actions(item) {
  const line = ({ role, type, text }) =>
    element("span", { class: type }, role === "reviewer" && "reviewer: ", MARKS[type], `${text}\n`);
  const rest = faint("All of it: ", code(item.commands.logs));
  return item.actions.length > 0 && [log(item.actions.map(line)), rest];
}

function fileDiff(text) {
  const [head, ...hunks] = text.split(/^(?=@@ )/m);
  const [, name] = head.match(/^diff --git .* "?b\/(.*?)"?$/m) ?? [];
  const notes = head.split("\n").filter((line) => /^(rename from|Binary|deleted|old mode)/.test(line));
  const line = (each) => element("span", { class: DIFF_LINES[each[0]] ?? "" }, `${each}\n`);
  const lines = [...notes, ...hunks.join("").trimEnd().split("\n")].filter(Boolean);
  return [element("span", { class: "file" }, `${name}\n`), lines.map(line)];
}

function changes(item, diff) {
  if (!diff) return null;
  if (diff.problem) return faint(diff.problem);
  const files = diff.text.split(/^(?=diff --git )/m).map(fileDiff);
  return [
    element("pre", { tabindex: 0, class: "diff" }, files),
    diff.is_cut && faint("This is its start. All of it: ", code(item.commands.diff)),
  ];
}

function output({ output: text, whole_output: path }) {
  return [log(text), path && faint("Its middle is left out. All of it is in ", code(path))];
}

function sessions(item) {
  const resumes = item.sessions.map(({ role, resume }) => [role, code(resume)]);
  const pairs = [...(item.spend ? [["spend", item.spend]] : []), ...resumes];
  return pairs.length > 0 && terms(pairs);
}

function decisions(item) {
  const answers = item.answers.map(([question, answer]) => ({ question, answer }));
  const revisions = item.revisions.map((note) => ({ "your note": note }));
  const groups = [{ effort: item.effort }, ...revisions, ...answers, ...item.decisions];
  return groups
    .map((group) => Object.entries(group).filter(([, text]) => text))
    .map((pairs) => pairs.length > 0 && terms(pairs));
}

/** `diff` comes apart from the rest, and may not be there yet. */
export function itemPanel(item, diff) {
  const boxes = item.boxes.length > 1 && `${item.boxes.length} boxes`;
  const kind = `${item.kind} ${item.label}`.trim();
  const name = [`Item ${item.index}`, kind, boxes, item.optional && "optional"].filter(Boolean);
  return [
    element("div", { class: "heading" }, element("span", {}, name.join(" · ")), badge(item.look)),
    element("h2", {}, prose(item.sentence)),
    item.reason && faint(prose(item.reason)),
    section("Checks", checks(item)),
    section("Command", item.command !== item.text && block(item.command)),
    section("Details", block(item.body)),
    section("Scenarios", list(item.scenarios.map(prose))),
    section("Edges", edges(item)),
    section("Signals", signals(item)),
    section("Review", reviews(item)),
    section("Changes", changes(item, diff)),
    section("Refusals", item.refusals.map(refusalCard)),
    section("Decisions", decisions(item)),
    section(item.command ? "Output" : "The agent's report", output(item)),
    section("Activity", actions(item)),
    section("Sessions", sessions(item)),
  ];
}

export function noItemPanel() {
  const keys = KEYS.map(([key, action]) => [element("kbd", {}, key), action]);
  return [
    faint("Choose an item to see its checks, reviews, changes and output."),
    faint("Drag or scroll to pan. Pinch, or scroll with Ctrl, to zoom."),
    section("Keys", terms(keys)),
  ];
}
