// Asks the server where the run stands, twice a second, and shows what has changed.

import { get } from "./ask.js";
import { Canvas } from "./canvas.js";
import { element, prose, show } from "./dom.js";
import { itemPanel, noItemPanel } from "./item-panel.js";
import { notices, runPanel, summary, tabTitle } from "./run-panel.js";

const PAUSE_MS = 500;

const part = (id) => document.getElementById(id);
const ask = (path) => get(path, () => showAnswered(false));
const canvas = new Canvas(part("canvas"), () => {
  part("now").setAttribute("aria-pressed", canvas.isFollowing);
  refreshItem().catch(noteSilence);
});
const shown = { overview: null, run: null, item: null, diff: null, diffAskedFor: null };

/** Without an answer, nothing on the page may claim that the run goes on. */
function showAnswered(isAnswered) {
  part("offline").hidden = isAnswered;
  if (!shown.run) return;
  document.title = tabTitle(shown.run, isAnswered);
  show(part("summary"), summary(shown.run, isAnswered));
}

function noteSilence(error) {
  showAnswered(false);
  console.warn(error);
}

function showItem(text) {
  const item = JSON.parse(text);
  const diff = item && shown.diff?.changes === item.changes ? shown.diff : null;
  if (shown.item?.text === text && shown.item.diff === diff) return;
  // Another item starts at its top, with nothing scrolled or unfolded.
  if (shown.item?.key !== item?.key && shown.item?.index !== item?.index) part("item").replaceChildren();
  show(part("item"), item ? itemPanel(item, diff) : noItemPanel());
  shown.item = { text, diff, key: item?.key, index: item?.index };
}

/** It is not waited for: a large one takes a while, and that is no silence. */
async function refreshDiff({ index, changes }) {
  if (!changes || shown.diff?.changes === changes || shown.diffAskedFor === changes) return;
  shown.diffAskedFor = changes;
  try {
    const diff = JSON.parse(await get(`items/${index}/diff`, () => {}));
    if (shown.diffAskedFor === changes) shown.diff = diff && { changes, ...diff };
  } finally {
    if (shown.diffAskedFor === changes) shown.diffAskedFor = null;
  }
}

async function refreshItem() {
  const chosen = canvas.chosen;
  const text = chosen && (await ask(`items/${chosen.index}`));
  const item = JSON.parse(text);
  // Meanwhile another may have been chosen, or another tab may have found the plan renumbered.
  if (chosen?.key !== canvas.chosen?.key || (item && item.key !== chosen.key)) return;
  showItem(text);
  if (item) refreshDiff(item).catch(console.warn);
}

async function refreshRun() {
  const overview = await ask("overview");
  if (overview !== shown.overview) {
    const run = JSON.parse(overview);
    const isRedrawn = run.picture !== shown.run?.picture;
    canvas.show(run, isRedrawn ? (run.picture ? await ask("picture") : null) : undefined);
    Object.assign(shown, { overview, run });
    show(part("reading"), run.reading);
    show(part("notices"), notices(run));
    show(part("problems"), run.problems.map((problem) => element("p", {}, prose(problem))));
  }
  show(part("run"), runPanel(shown.run)); // it tells how long ago things were
}

async function follow() {
  try {
    await refreshRun();
    await refreshItem();
    showAnswered(true);
  } catch (error) {
    noteSilence(error);
  }
  setTimeout(follow, PAUSE_MS);
}

part("zoom-in").addEventListener("click", canvas.zoomIn);
part("zoom-out").addEventListener("click", canvas.zoomOut);
part("fit").addEventListener("click", canvas.fit);
part("now").addEventListener("click", canvas.chooseNow);
addEventListener("click", async ({ target }) => {
  if (target.dataset.go) canvas.choose(Number(target.dataset.go));
  if (target.dataset.copy) {
    await navigator.clipboard.writeText(target.dataset.copy);
    target.textContent = "Copied";
  }
});
follow();
