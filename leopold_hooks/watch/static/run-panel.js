// The run as a whole: the line on top, and the panel beside the picture.

import { badge, code, element, faint, list, prose, section } from "./dom.js";

const STATES = ["done", "running", "waiting", "failed", "skipped", "open"];

const dollars = (amount) => `$${amount.toFixed(2)}`;
const whole = (count) => Math.round(count).toLocaleString("en");

function figures(...pairs) {
  const figure = ([value, name]) => element("p", {}, element("b", {}, value), ` ${name}`);
  const shown = pairs.filter(Boolean).map(figure);
  return shown.length > 0 && element("div", { class: "figures" }, shown);
}

function spend({ spent_usd: usd, spent_tokens: tokens, budget_usd: budget }) {
  // A client that reports no price leaves the dollars at zero.
  return figures(
    (usd || (budget && !tokens)) && [dollars(usd ?? 0), budget ? `of ${dollars(budget)}` : "spent"],
    tokens && [whole(tokens), "tokens"],
  );
}

function meters({ calls, fallback_rate: rate, median_ms: latency }) {
  return figures(
    [whole(calls), calls === 1 ? "call" : "calls"],
    [`${whole(100 * rate)}%`, "fell back"],
    latency !== null && [`${whole(latency)} ms`, "median"],
  );
}

function clock(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit" });
}

function card(heading, ...content) {
  return element("article", {}, element("div", { class: "heading" }, heading), content);
}

function refusal({ time, rule, command, reason, score }) {
  const cause = score === null ? rule : `score ${Number(score.toFixed(2))}`;
  const heading = [badge("failed", cause), element("time", {}, clock(time))];
  return card(heading, element("p", {}, code(command)), reason && faint(prose(reason)));
}

function refusals({ refusals: latest, refusal_count: count }) {
  const earlier = count - latest.length;
  return section(
    count ? `Refusals (${whole(count)})` : "Refusals",
    count ? latest.map(refusal) : faint("None."),
    earlier > 0 && faint(`${whole(earlier)} earlier ones are in `, code("events.jsonl"), "."),
  );
}

function proposal({ name, source, text }) {
  return card(
    [badge("waiting", name), element("span", {}, source)],
    element("p", {}, prose(text)),
    faint(code(`leopold promote ${name}`)),
  );
}

export function runPanel(run) {
  const signals = Object.entries(run.signals ?? {}).map(([key, value]) => code(`${key}=${value}`));
  return [
    section("Next", run.next && !run.live && element("p", {}, prose(run.next))),
    section("Spend", run.spend && (spend(run.spend) || faint("Nothing yet."))),
    section("Decision meters", run.meters && meters(run.meters)),
    section("Signals", list(signals)),
    section("Waiting proposals", run.proposals?.map(proposal)),
    refusals(run),
  ];
}

export function summary({ project, plan, live, locked, states = [] }) {
  const counts = STATES.map((state) => [state, states.filter((each) => each === state).length]);
  const badges = counts.map(([state, count]) => count && badge(state, `${whole(count)} ${state}`));
  const activity = [live ? "Running" : "Not running", locked && "git is locked"].filter(Boolean);
  return [
    element("h1", {}, project, " ", element("span", { class: "faint" }, plan)),
    element("div", { class: "counts" }, badges),
    element("p", { class: live ? "activity live" : "activity" }, plan && activity.join(" · ")),
  ];
}
