// The run as a whole: the line on top, and the panel beside the picture.

import { badge, block, card, code, element, faint, folded, goTo, list, prose, section } from "./dom.js";

const STATES = ["done", "running", "waiting", "failed", "handled", "skipped", "open"];
const FAULTS = { rate_limit: "a rate limit", outage: "an outage of the model's service" };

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

function ago(time) {
  const seconds = Math.max(0, Math.round((Date.now() - new Date(time)) / 1000));
  return seconds < 120 ? `${seconds} s ago` : `${Math.round(seconds / 60)} min ago`;
}

function atWork({ index, text, latest }) {
  return card(
    [goTo(index), latest && element("time", {}, ago(latest.ts))],
    element("p", {}, prose(text)),
    latest && faint(`The ${latest.role} ${latest.type} `, code(latest.text)),
  );
}

function held({ item, place, tool, command, paste }) {
  const copy = paste && element("button", { class: "copy", "data-copy": paste }, "Copy");
  return card(
    [item ? goTo(item) : element("span", {}, "no item"), copy || tool],
    block(command),
    faint("in ", code(place)),
  );
}

export function refusalCard({ time, rule, command, reason, score, item, when }) {
  const cause = score === null ? rule : `score ${Number(score.toFixed(2))}`;
  const source = [badge("failed", cause), " ", item ? goTo(item) : when === "since" && "after the run"];
  const heading = [element("span", {}, source), element("time", {}, clock(time))];
  return card(heading, element("p", {}, code(command)), reason && faint(prose(reason)));
}

function refusals({ refusals: kept, refusal_count: total, run_refusal_count: ofRun }) {
  const [earlier, latest] = [true, false].map((wanted) =>
    kept.filter(({ when }) => (when === "earlier") === wanted),
  );
  const count = Math.max(ofRun, latest.length);
  const unlisted = total - kept.length;
  return section(
    count ? `Refusals (${whole(count)})` : "Refusals",
    count ? latest.map(refusalCard) : faint(earlier.length ? "None in this run." : "None."),
    earlier.length > 0 && folded(`${earlier.length} from earlier runs`, earlier.map(refusalCard)),
    unlisted > 0 && faint(`${whole(unlisted)} more are in `, code("events.jsonl"), "."),
  );
}

function leftToYou({ left_to_you: lines = [], left_count: count }) {
  const entry = ({ line, text, reason }) => [prose(text), faint(`line ${line}, ${reason}`)];
  const unlisted = count - lines.length;
  return [list(lines.map(entry)), unlisted > 0 && faint(`And ${whole(unlisted)} more.`)];
}

function concern({ heading, entries, count }) {
  const entry = ({ text, command }) => [prose(text), command && block(command)];
  const unlisted = count - entries.length;
  return section(
    heading,
    list(entries.map(entry)),
    unlisted > 0 && faint(`${whole(unlisted)} more are in `, code("leopold report"), "."),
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
    section("Next", run.next && run.phase !== "running" && element("p", {}, prose(run.next))),
    section("At work", run.at_work.map(atWork)),
    section("Held for you", run.held.map(held)),
    ...run.concerns.map(concern),
    section("Warnings", list((run.warnings ?? []).map(prose))),
    section("Spend", run.spend && (spend(run.spend) || faint("Nothing yet."))),
    section("Decision meters", run.meters && meters(run.meters)),
    section("Signals", list(signals)),
    section("Waiting proposals", run.proposals?.map(proposal)),
    refusals(run),
    section("Left to you", leftToYou(run)),
  ];
}

const waits = (run) => run.at_work.filter(({ wait }) => wait);

/** The run in a word. It waits when all that is at work waits. */
function phaseOf(run, isAnswered) {
  if (!isAnswered) return "offline";
  const isWaiting = run.at_work.length > 0 && waits(run).length === run.at_work.length;
  return isWaiting ? "waiting" : run.phase;
}

const PHASES = {
  offline: "No answer",
  running: "Running",
  waiting: "Waiting",
  idle: "Not running",
  finished: "Finished",
  paused: "Paused",
  stopped: "Stopped",
};

const inState = ({ tasks = [] }, state) => tasks.filter((task) => task.state === state).length;

export function tabTitle(run, isAnswered) {
  const toDo = (run.tasks?.length ?? 0) - inState(run, "skipped");
  const progress = toDo > 0 ? ` ${inState(run, "done")}/${toDo}` : "";
  return `${PHASES[phaseOf(run, isAnswered)]}${progress} · ${run.project} · leopold watch`;
}

export function summary(run, isAnswered) {
  const phase = phaseOf(run, isAnswered);
  const counts = STATES.map((state) => [state, inState(run, state)]);
  const badges = counts.map(([state, many]) => many && badge(state, `${whole(many)} ${state}`));
  const activity = [PHASES[phase], isAnswered && run.locked && "git is locked"].filter(Boolean);
  const look = { class: phase === "running" ? "activity live" : "activity", "data-phase": phase };
  return [
    element("h1", {}, run.project, " ", element("span", { class: "faint" }, run.plan)),
    element("div", { class: "counts" }, badges),
    element("p", look, activity.join(" · ")),
  ];
}

/** Why the run has stopped, or what it waits for. */
export function notices(run) {
  const notice = (phase, ...words) => element("p", { "data-phase": phase }, words);
  const time = run.ended ? ` at ${clock(1000 * run.ended)}` : "";
  const waiting = ({ index, wait: { fault, until } }) =>
    `Item ${index} waits out ${FAULTS[fault] ?? fault}. Its next try is at ${clock(1000 * until)}.`;
  return [
    run.why && notice(run.phase, element("b", {}, `${PHASES[run.phase]}${time}. `), prose(run.why)),
    waits(run).map((task) => notice("waiting", waiting(task))),
  ];
}
