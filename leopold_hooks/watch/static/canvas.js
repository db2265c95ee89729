// The picture on the page: its states, the chosen item, and the keys.

import { Viewport } from "./viewport.js";

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MOST_PRESSING = ["running", "waiting", "failed", "open"];

const indexOf = (node) => Number(node?.dataset.index ?? 0);

export class Canvas {
  #frame;
  #viewport;
  #onChoice;
  #nodes = [];
  #links = [];

  /** The number of the chosen item, or 0. */
  chosen = 0;

  constructor(frame, onChoice) {
    this.#frame = frame;
    this.#onChoice = onChoice;
    this.#viewport = new Viewport(frame);
    frame.addEventListener("click", ({ target }) => {
      const node = target.closest(".node");
      if (node) this.choose(indexOf(node));
    });
    frame.addEventListener("focusin", ({ target }) => {
      if (target.matches(".node:focus-visible")) this.#viewport.reveal(target);
    });
    addEventListener("keydown", (event) => this.#press(event));
  }

  get isEmpty() {
    return this.#nodes.length === 0;
  }

  /** Takes the SVG that the server drew, or null when there is no plan to draw. */
  draw(source) {
    const hadFocus = this.#frame.contains(document.activeElement);
    const svg = source && new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    this.#frame.replaceChildren(...(svg ? [svg] : []));
    this.#nodes = [...this.#frame.querySelectorAll(".node")];
    this.#links = [...this.#frame.querySelectorAll(".link")];
    if (svg) this.#viewport.hold(svg);
    for (const node of this.#nodes) node.setAttribute("role", "button");
    if (this.chosen > this.#nodes.length) this.chosen = 0;
    this.#markChoice();
    if (hadFocus) this.#tabStop()?.focus({ preventScroll: true });
  }

  paint(states, fates) {
    this.#nodes.forEach((node, place) => {
      const state = states[place] ?? "";
      if (node.dataset.state === state) return;
      node.dataset.state = node.querySelector(".state").textContent = state;
      node.setAttribute("aria-label", `${node.querySelector("title").textContent}, ${state}`);
    });
    for (const link of this.#links) {
      const fate = fates[`${link.dataset.from}>${link.dataset.to}`] ?? "";
      if (link.dataset.fate === fate) continue;
      link.dataset.fate = fate;
      // Where lines run together, the one that was taken lies on top.
      if (link.matches('g[data-fate="taken"]')) link.parentNode.append(link);
      if (link.matches('g[data-fate="untaken"]')) link.parentNode.prepend(link);
    }
  }

  choose(index) {
    if (index > this.#nodes.length) return;
    this.chosen = index;
    this.#markChoice();
    if (index) {
      this.#tabStop().focus({ preventScroll: true });
      this.#viewport.reveal(this.#tabStop());
    }
    this.#onChoice();
  }

  zoomIn = () => this.#viewport.zoom(ZOOM_STEP);
  zoomOut = () => this.#viewport.zoom(1 / ZOOM_STEP);
  fit = () => this.#viewport.fit();

  /** Brings the item in hand into view, and returns its number. */
  frameNow() {
    const inState = (state) => this.#nodes.find((node) => node.dataset.state === state);
    const node = MOST_PRESSING.map(inState).find(Boolean) ?? this.#nodes[0];
    const place = node?.transform.baseVal[0].matrix;
    if (place) this.#viewport.frame({ x: place.e, y: place.f });
    return indexOf(node);
  }

  chooseNow = () => this.choose(this.frameNow());

  /** The whole picture is one stop for Tab, and the arrows move within it. */
  #tabStop() {
    return this.#nodes[Math.max(this.chosen - 1, 0)];
  }

  #markChoice() {
    for (const node of this.#frame.querySelectorAll("[tabindex]")) {
      node.setAttribute("tabindex", -1);
      node.removeAttribute("aria-current");
    }
    this.#tabStop()?.setAttribute("tabindex", 0);
    if (this.chosen) this.#tabStop().setAttribute("aria-current", true);
  }

  #actionFor({ key, shiftKey, target }) {
    const anywhere = {
      "+": this.zoomIn,
      "=": this.zoomIn,
      "-": this.zoomOut,
      0: this.fit,
      n: this.chooseNow,
      Escape: () => this.choose(0),
    };
    if (key in anywhere) return anywhere[key];
    // Elsewhere, the other keys scroll a panel or press a button.
    if (target !== document.body && !this.#frame.contains(target)) return null;
    const [right, down] = ARROWS[key] ?? [0, 0];
    if (shiftKey && key in ARROWS) {
      return () => this.#viewport.pan(right * PAN_STEP, down * PAN_STEP);
    }
    const here = indexOf(target.closest(".node")) || this.chosen;
    const last = this.#nodes.length;
    const steps = { Home: 1, End: last, Enter: here, " ": here };
    const index = key in ARROWS ? here + right + down : steps[key];
    return index === undefined ? null : () => this.choose(Math.max(1, Math.min(last, index)));
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = this.#actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
}
