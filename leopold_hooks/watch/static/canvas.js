// The picture on the page: its states, the chosen item, and the keys.

import { Viewport } from "./viewport.js";

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const indexOf = (node) => Number(node?.dataset.index ?? 0);

/** The key that a task has after an edit. One that was reworded is known by its neighbours. */
function keyAfterEdit(key, before, after) {
  const [had, has] = [new Set(before), new Set(after)];
  if (has.has(key)) return key;
  const place = before.indexOf(key);
  const start = before.findLastIndex((each, at) => at < place && has.has(each)) + 1;
  const end = before.findIndex((each, at) => at > place && has.has(each));
  const gone = before.slice(start, end < 0 ? undefined : end);
  const from = after.indexOf(before[start - 1]) + 1;
  const between = after.slice(from, end < 0 ? undefined : after.indexOf(before[end]));
  const come = between.filter((each) => !had.has(each));
  return come.length === gone.length ? come[place - start] : null;
}

export class Canvas {
  #frame;
  #viewport;
  #onChange;
  #nodes = [];
  #links = [];
  #keys = []; // of the nodes, or of the last plan that had any
  #chosenKey = null;
  #now = null;

  /** Whether the view goes with the item in hand. It does until the person moves it. */
  isFollowing = true;

  /** `onChange` is told when the choice or `isFollowing` changes. */
  constructor(frame, onChange) {
    this.#frame = frame;
    this.#onChange = onChange;
    this.#viewport = new Viewport(frame, () => this.#stopFollowing());
    new ResizeObserver(() => this.#follow()).observe(frame);
    frame.addEventListener("click", ({ target }) => {
      const node = target.closest(".node");
      if (node) this.choose(indexOf(node));
    });
    frame.addEventListener("keyup", ({ key, target }) => {
      if (key === "Tab") this.#viewport.reveal(target);
    });
    addEventListener("keydown", (event) => this.#press(event));
  }

  /** The number and the key of the chosen task, or null. */
  get chosen() {
    const node = this.#chosenNode();
    return node ? { index: indexOf(node), key: this.#chosenKey } : null;
  }

  /** `picture` is the server's SVG: null if there is none, and undefined if it has not changed. */
  show({ tasks = [], fates, now }, picture) {
    const hadFocus = this.#frame.contains(document.activeElement);
    const hasMoved = picture !== undefined || now !== this.#now;
    if (picture !== undefined) this.#draw(picture);
    if (tasks.length > 0) {
      const keys = tasks.map((task) => task.key);
      this.#chosenKey &&= keyAfterEdit(this.#chosenKey, this.#keys, keys);
      this.#keys = keys;
    }
    this.#now = now;
    this.#paint(tasks, fates);
    this.#markChoice();
    if (hadFocus && picture) this.#focusInPlace();
    if (hasMoved) this.#follow();
  }

  #draw(source) {
    const svg = source && new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    this.#frame.replaceChildren(...(svg ? [svg] : []));
    this.#nodes = [...this.#frame.querySelectorAll(".node")];
    this.#links = [...this.#frame.querySelectorAll(".link")];
    if (svg) this.#viewport.hold(svg);
    for (const node of this.#nodes) node.setAttribute("role", "button");
  }

  #paint(tasks, fates) {
    this.#nodes.forEach((node, place) => {
      const state = tasks[place]?.state ?? "";
      if (node.dataset.state === state) return;
      node.dataset.state = node.querySelector(".state").textContent = state;
      node.setAttribute("aria-label", `${node.querySelector("title").textContent}, ${state}`);
    });
    for (const link of this.#links) {
      const fate = fates[`${link.dataset.from}>${link.dataset.to}`] ?? "";
      if (link.dataset.fate === fate) continue;
      link.dataset.fate = fate;
      if (link.closest(".jumps")) continue;
      // Where lines run together, the one that was taken lies on top.
      if (fate === "taken") link.parentNode.append(link);
      if (fate === "untaken") link.parentNode.prepend(link);
    }
  }

  /** With a number that no task has, nothing is chosen. */
  choose(index) {
    this.#chosenKey = this.#keys[this.#placeOf(index)] ?? null;
    this.#markChoice();
    if (this.#chosenKey) {
      this.#focusInPlace();
      this.#viewport.reveal(this.#tabStop());
    }
    this.#onChange();
  }

  zoomIn = () => this.#viewport.zoom(ZOOM_STEP);
  zoomOut = () => this.#viewport.zoom(1 / ZOOM_STEP);
  fit = () => this.#viewport.fit();

  chooseNow = () => {
    this.isFollowing = true;
    this.#follow();
    this.choose(this.#now ?? indexOf(this.#nodes.at(-1)));
  };

  #follow() {
    if (!this.isFollowing) return;
    const node = this.#nodes[this.#placeOf(this.#now)] ?? this.#nodes.at(-1);
    const place = node?.transform.baseVal[0].matrix;
    if (place) this.#viewport.frame({ x: place.e, y: place.f });
  }

  #stopFollowing() {
    if (!this.isFollowing) return;
    this.isFollowing = false;
    this.#onChange();
  }

  #placeOf(index) {
    return this.#nodes.findIndex((node) => indexOf(node) === index);
  }

  #chosenNode() {
    return this.#nodes[this.#keys.indexOf(this.#chosenKey)];
  }

  /** The whole picture is one stop for Tab, and the arrows move within it. */
  #tabStop() {
    return this.#chosenNode() ?? this.#nodes[0];
  }

  #focusInPlace() {
    this.#tabStop()?.focus({ preventScroll: true });
  }

  #markChoice() {
    for (const node of this.#frame.querySelectorAll("[tabindex]")) {
      node.setAttribute("tabindex", -1);
      node.removeAttribute("aria-current");
    }
    this.#tabStop()?.setAttribute("tabindex", 0);
    this.#chosenNode()?.setAttribute("aria-current", true);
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
    const here = this.#nodes.indexOf(target.closest(".node") ?? this.#chosenNode());
    const last = this.#nodes.length - 1;
    const steps = { Home: 0, End: last, Enter: here, " ": here };
    const place = key in ARROWS ? here + right + down : steps[key];
    if (place === undefined) return null;
    return () => this.choose(indexOf(this.#nodes[Math.max(0, Math.min(last, place))]));
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = this.#actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  }
}
