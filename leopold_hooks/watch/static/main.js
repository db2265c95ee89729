// Asks the server where the run stands, twice a second, and shows what has changed.

import { Canvas } from "./canvas.js";
import { element, prose, show } from "./dom.js";
import { itemPanel, noItemPanel } from "./item-panel.js";
import { runPanel, summary } from "./run-panel.js";

const PAUSE_MS = 500;

const part = (id) => document.getElementById(id);
const canvas = new Canvas(part("canvas"), () => refreshItem().catch(noteSilence));
const shown = { overview: null, picture: null };

/** The text at a path, or null if there is none. */
async function get(path) {
  const response = await fetch(path);
  return response.ok ? response.text() : null;
}

async function refreshItem() {
  const index = canvas.chosen;
  const item = index && (await get(`items/${index}`));
  if (index !== canvas.chosen) return; // another was chosen meanwhile
  show(part("item"), item ? itemPanel(JSON.parse(item)) : noItemPanel());
}

async function refreshRun() {
  const overview = await get("overview");
  if (overview === shown.overview) return;
  const run = JSON.parse(overview);
  const wasEmpty = canvas.isEmpty;
  if (run.picture !== shown.picture) canvas.draw(run.picture ? await get("picture") : null);
  canvas.paint(run.states, run.fates);
  document.title = `${run.project} · leopold watch`;
  show(part("summary"), summary(run));
  show(part("problems"), run.problems.map((problem) => element("p", {}, prose(problem))));
  show(part("run"), runPanel(run));
  if (wasEmpty) canvas.frameNow();
  Object.assign(shown, { overview, picture: run.picture });
}

function noteSilence(error) {
  part("offline").hidden = false;
  console.warn(error);
}

async function follow() {
  try {
    await refreshRun();
    await refreshItem();
    part("offline").hidden = true;
  } catch (error) {
    noteSilence(error);
  }
  setTimeout(follow, PAUSE_MS);
}

part("zoom-in").addEventListener("click", canvas.zoomIn);
part("zoom-out").addEventListener("click", canvas.zoomOut);
part("fit").addEventListener("click", canvas.fit);
part("now").addEventListener("click", canvas.chooseNow);
part("item").addEventListener("click", ({ target }) => {
  if (target.dataset.go) canvas.choose(Number(target.dataset.go));
});
follow();
