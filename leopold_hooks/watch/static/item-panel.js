// All that is known of the chosen item.

import { badge, code, element, faint, list, prose, section } from "./dom.js";

const KEYS = [
  ["↑ ↓", "previous, next item"],
  ["n", "the item in hand"],
  ["+ − 0", "zoom in, out, fit"],
  ["Shift + arrows", "pan"],
  ["Esc", "choose none"],
];

const block = (text) => text && element("pre", { tabindex: 0 }, text);
const goTo = (index) => element("button", { class: "go", "data-go": index }, `item ${index}`);

function terms(pairs) {
  const rows = pairs.map(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("dl", {}, rows);
}

function edges({ after, routes }) {
  return list([
    after.length > 0 && ["after ", after.map((index) => [goTo(index), " "])],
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

function reviews(item) {
  if (item.reviews.length === 0) return list(item.findings);
  const verdict = (ok) => (ok ? badge("done", "passed") : badge("failed", "blocked"));
  return item.reviews.map(({ round, ok, findings }) => [
    element("p", {}, `Round ${round ?? "?"} `, verdict(ok)),
    list(findings),
  ]);
}

function decisions(item) {
  const answers = item.answers.map(([question, answer]) => ({ question, answer }));
  const groups = [{ effort: item.effort }, ...answers, ...item.decisions];
  return groups
    .map((group) => Object.entries(group).filter(([, text]) => text))
    .map((pairs) => pairs.length > 0 && terms(pairs));
}

export function itemPanel(item) {
  const name = `Item ${item.index} · ${item.kind} ${item.label}`;
  return [
    element("div", { class: "heading" }, element("span", {}, name), badge(item.state)),
    element("h2", {}, prose(item.text)),
    item.reason && faint(prose(item.reason)),
    section("Command", item.command !== item.text && block(item.command)),
    section("Details", block(item.details)),
    section("Scenarios", list(item.scenarios.map(prose))),
    section("Edges", edges(item)),
    section("Signals", signals(item)),
    section("Review", reviews(item)),
    section("Decisions", decisions(item)),
    section("Output", block(item.output)),
  ];
}

export function noItemPanel() {
  const keys = KEYS.map(([key, action]) => [element("kbd", {}, key), action]);
  return [
    faint("Choose an item to see its signals, output, reviews and decisions."),
    faint("Drag or scroll to pan. Pinch, or scroll with Ctrl, to zoom."),
    section("Keys", terms(keys)),
  ];
}
