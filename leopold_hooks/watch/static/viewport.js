// Pans and zooms the picture inside its frame.

const LARGEST_SCALE = 2.5;
const READABLE_SCALE = 0.85;
const SMALLEST_WHOLE_SCALE = 0.7;
const DRAG_THRESHOLD = 4;
const EDGE = 24;
const REST_MS = 250;

export class Viewport {
  #frame;
  #svg = null;
  #size = null;
  #centre = { x: 0, y: 0 };
  #scale = 1;
  #restTimer = 0;
  #onMove;

  /** `onMove` is told when the person moves the view. */
  constructor(frame, onMove) {
    this.#frame = frame;
    this.#onMove = onMove;
    new ResizeObserver(() => this.#apply()).observe(frame);
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  /** A redrawn picture keeps the view, so that an edit to the plan does not move it. */
  hold(svg) {
    const { width, height } = svg.viewBox.baseVal;
    this.#svg = svg;
    this.#size = { width, height };
    this.#apply();
  }

  fit() {
    this.#fit();
    this.#onMove();
  }

  #fit() {
    if (!this.#svg) return;
    this.#scale = this.#fittingScale();
    this.#centre = { x: this.#size.width / 2, y: this.#size.height / 2 };
    this.#apply();
  }

  /** The whole picture if it can be read that way, or else the part around the point. */
  frame(point) {
    this.#fit();
    if (this.#scale >= SMALLEST_WHOLE_SCALE) return;
    this.#scale = READABLE_SCALE;
    const towards = (wanted, extent, room) => {
      const half = Math.min(extent, room / this.#scale) / 2;
      return Math.max(half, Math.min(extent - half, wanted));
    };
    this.#centre = {
      x: towards(point.x, this.#size.width, this.#frame.clientWidth),
      y: towards(point.y, this.#size.height, this.#frame.clientHeight),
    };
    this.#apply();
  }

  /** Pans no further than it takes to show the element. */
  reveal(element) {
    const inner = element.getBoundingClientRect();
    const outer = this.#frame.getBoundingClientRect();
    const overhang = (start, end) =>
      Math.min(inner[start] - outer[start] - EDGE, 0) || Math.max(inner[end] - outer[end] + EDGE, 0);
    const [right, down] = [overhang("left", "right"), overhang("top", "bottom")];
    if (right || down) this.pan(right, down);
  }

  /** By pixels of the screen. */
  pan(right, down) {
    this.#centre.x += right / this.#scale;
    this.#centre.y += down / this.#scale;
    this.#apply();
    this.#onMove();
  }

  /** The point that is `right` and `down` from the frame's middle stays where it is. */
  zoom(factor, right = 0, down = 0) {
    if (!this.#svg) return;
    const before = this.#scale;
    this.#scale = Math.max(this.#fittingScale() / 2, Math.min(LARGEST_SCALE, before * factor));
    const growth = this.#scale / before - 1;
    this.pan(right * growth, down * growth);
  }

  #fittingScale() {
    const { clientWidth, clientHeight } = this.#frame;
    return Math.min(1, clientWidth / this.#size.width, clientHeight / this.#size.height) || 1;
  }

  #apply() {
    if (!this.#svg) return;
    // The picture can never be panned out of sight.
    const x = (this.#centre.x = Math.max(0, Math.min(this.#size.width, this.#centre.x)));
    const y = (this.#centre.y = Math.max(0, Math.min(this.#size.height, this.#centre.y)));
    const left = this.#frame.clientWidth / 2 - x * this.#scale;
    const top = this.#frame.clientHeight / 2 - y * this.#scale;
    // Changing the viewBox instead would lay out every text again, on each frame.
    this.#svg.style.transform = `translate(${left}px, ${top}px) scale(${this.#scale})`;
    this.#glide();
  }

  /** While it moves the picture is a bitmap, which is quick. At rest it is drawn sharp again. */
  #glide() {
    this.#frame.classList.add("moving");
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => this.#frame.classList.remove("moving"), REST_MS);
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a trackpad arrives as a wheel with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return this.pan(event.deltaX, event.deltaY);
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    const factor = Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100);
    this.zoom(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
  }

  #drag(press) {
    if (press.button !== 0 || !press.isPrimary) return;
    const ended = new AbortController();
    const options = { signal: ended.signal };
    let last = press;
    const move = (event) => {
      if (!event.isPrimary) return;
      const [right, down] = [last.clientX - event.clientX, last.clientY - event.clientY];
      if (last === press && Math.hypot(right, down) < DRAG_THRESHOLD) return;
      // With the pointer captured, the release is no click on an item.
      this.#frame.setPointerCapture(event.pointerId);
      this.pan(right, down);
      last = event;
    };
    addEventListener("pointermove", move, options);
    addEventListener("pointerup", () => ended.abort(), options);
    addEventListener("pointercancel", () => ended.abort(), options);
  }
}
