// The canvas: panning, zooming and picking.

import { byId, visible } from "./dom.js";
import { OUTCOME_NAMES, allSccs } from "./data.js";
import { layOut } from "./layout.js";
import { READABLE_SCALE, overlap, paint } from "./paint.js";

/** @typedef {import("./data.js").Scc} Scc */

const MARGIN = 16;
const ZOOM_STEP = 1.4;
const PAN_STEP = 80;
/** A pointer that moves less than this has clicked. */
const CLICK_DISTANCE = 4;

export class Graph {
  #canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
  #layout = layOut(allSccs);
  /** The point of the layout that is in the middle of the canvas. */
  #centre = { x: 0, y: 0 };
  #scale = 1;
  /** Whether the whole graph stays in view when the canvas changes size. */
  #isFitted = true;
  #isDrawPending = false;
  #matching = new Set(allSccs);
  /** @type {?import("./layout.js").Tile} */
  #selected = null;

  /** @param {(scc: ?Scc) => void} pick */
  constructor(pick) {
    this.#fit();
    new ResizeObserver(() => (this.#isFitted ? this.#fit() : this.redraw())).observe(this.#canvas);
    byId("zoom-in").addEventListener("click", () => this.#zoom(ZOOM_STEP));
    byId("zoom-out").addEventListener("click", () => this.#zoom(1 / ZOOM_STEP));
    byId("zoom-fit").addEventListener("click", () => this.#fit());
    this.#canvas.addEventListener("keydown", (event) => this.#press(event));
    this.#canvas.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    this.#followPointer(pick);
  }

  /** @param {Scc[]} sccs */
  setMatching(sccs) {
    this.#matching = new Set(sccs);
    this.redraw();
  }

  /** @param {?Scc} scc It is brought into view, close enough to read. */
  select(scc) {
    const tile = scc && this.#layout.tiles[scc.id];
    if (tile && tile !== this.#selected) {
      const { x, y, width, height } = this.#view();
      const [across, down] = [tile.width, tile.height];
      const inner = { x: x + across, y: y + down, width: width - 2 * across, height: height - 2 * down };
      if (this.#scale < READABLE_SCALE || !overlap(tile, inner)) {
        this.#move(tile.x + across / 2, tile.y + down / 2, Math.max(this.#scale, 0.85));
      }
    }
    this.#selected = tile;
    byId("key").hidden = !tile;
    this.redraw();
  }

  redraw() {
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    requestAnimationFrame(() => {
      this.#isDrawPending = false;
      const [canvas, view, density] = [this.#canvas, this.#view(), this.#scale * devicePixelRatio];
      // Setting the size also clears it.
      canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
      canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
      const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      pen.setTransform(density, 0, 0, density, -view.x * density, -view.y * density);
      paint(pen, { layout: this.#layout, view, scale: this.#scale, selected: this.#selected, matching: this.#matching });
    });
  }

  #view() {
    const [width, height] = [this.#canvas.clientWidth / this.#scale, this.#canvas.clientHeight / this.#scale];
    return { x: this.#centre.x - width / 2, y: this.#centre.y - height / 2, width, height };
  }

  #fittingScale() {
    const [width, height] = [this.#canvas.clientWidth, this.#canvas.clientHeight].map((it) => Math.max(it - 2 * MARGIN, 1));
    return Math.min(width / this.#layout.width, height / this.#layout.height, 1.15);
  }

  #fit() {
    this.#move(this.#layout.width / 2, this.#layout.height / 2, this.#fittingScale());
    this.#isFitted = true;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #move(x, y, scale = this.#scale) {
    const { width, height } = this.#layout;
    this.#centre = { x: Math.min(Math.max(x, 0), width), y: Math.min(Math.max(y, 0), height) };
    [this.#scale, this.#isFitted] = [scale, false];
    this.redraw();
  }

  /** @param {number} factor */
  #zoom(factor, fixed = this.#centre) {
    const scale = Math.min(Math.max(this.#scale * factor, this.#fittingScale() / 2), 3);
    const shrink = this.#scale / scale;
    this.#move(fixed.x + (this.#centre.x - fixed.x) * shrink, fixed.y + (this.#centre.y - fixed.y) * shrink, scale);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  #pan(right, down) {
    this.#move(this.#centre.x + right / this.#scale, this.#centre.y + down / this.#scale);
  }

  /** @param {MouseEvent} event */
  #pointOf(event) {
    const view = this.#view();
    return { x: view.x + event.offsetX / this.#scale, y: view.y + event.offsetY / this.#scale };
  }

  /** @param {MouseEvent} event */
  #sccAt(event) {
    const { x, y } = this.#pointOf(event);
    const spot = { x: x - 4, y: y - 4, width: 8, height: 8 };
    const group = this.#layout.groups.find((it) => overlap(it, spot));
    return group?.tiles.find((tile) => overlap(tile, spot))?.scc ?? null;
  }

  /** @param {WheelEvent} event */
  #turn(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    // A pinch arrives as a slow wheel with the control key.
    this.#zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), this.#pointOf(event));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.#pan(-PAN_STEP, 0),
      ArrowRight: () => this.#pan(PAN_STEP, 0),
      ArrowUp: () => this.#pan(0, -PAN_STEP),
      ArrowDown: () => this.#pan(0, PAN_STEP),
      "+": () => this.#zoom(ZOOM_STEP),
      "=": () => this.#zoom(ZOOM_STEP),
      "-": () => this.#zoom(1 / ZOOM_STEP),
      0: () => this.#fit(),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** @param {(scc: ?Scc) => void} pick */
  #followPointer(pick) {
    const canvas = this.#canvas;
    let [last, travelled] = [{ x: 0, y: 0 }, 0];
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      [last, travelled] = [{ x: event.x, y: event.y }, 0];
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) {
        const scc = this.#sccAt(event);
        canvas.title = scc ? visible(`${scc.name}: ${OUTCOME_NAMES[scc.outcome]}`) : "";
        canvas.style.cursor = scc ? "pointer" : "";
      } else if (event.isPrimary) {
        travelled += Math.hypot(last.x - event.x, last.y - event.y);
        if (travelled >= CLICK_DISTANCE) this.#pan(last.x - event.x, last.y - event.y);
        last = { x: event.x, y: event.y };
      }
    });
    canvas.addEventListener("click", (event) => {
      if (travelled < CLICK_DISTANCE) pick(this.#sccAt(event));
    });
  }
}
