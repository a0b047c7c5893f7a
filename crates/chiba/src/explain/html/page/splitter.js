// The bar between the graph and the details, which can be dragged or moved with the arrow keys.

import { byId } from "./dom.js";

export function enableSplitter() {
  const splitter = byId("splitter");
  const main = /** @type {HTMLElement} */ (splitter.parentElement);
  /** @param {number} percent */
  const place = (percent) => {
    const kept = Math.min(Math.max(percent, 10), 85);
    main.style.setProperty("--split", `${kept}%`);
    splitter.setAttribute("aria-valuenow", `${Math.round(kept)}`);
  };
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) place((100 * (event.y - main.offsetTop)) / main.clientHeight);
  });
  splitter.addEventListener("keydown", (event) => {
    const step = { ArrowUp: -5, ArrowDown: 5 }[event.key];
    if (step) place(Number(splitter.getAttribute("aria-valuenow")) + step);
  });
}
