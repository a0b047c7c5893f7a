// Draws the part of the graph that is in view, in as much detail as its scale allows.

import { OUTCOMES } from "./data.js";
import { TILE } from "./layout.js";

/** @typedef {import("./layout.js").Box} Box */
/** @typedef {import("./layout.js").Tile} Tile */
/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {Record<string, string>} Colours */

/**
 * @typedef {object} Scene
 * @property {import("./layout.js").Layout} layout
 * @property {Box} view The part of the layout that the canvas shows.
 * @property {number} scale
 * @property {?Tile} selected
 * @property {Set<import("./data.js").Scc>} matching
 */

export const READABLE_SCALE = 0.45;
/** More than this many would only be a haze. */
const MOST_EDGES = 1500;
const FADED = 0.18;
/** The corners of each outcome's shape. */
const SHAPES = {
  decline: Array.from({ length: 12 }, (_, it) => [3 * Math.cos((it * Math.PI) / 6), 3 * Math.sin((it * Math.PI) / 6)]),
  rewrite: [[0, -5], [5, 0], [0, 5], [-5, 0]],
  "take-over": [[-4, -4], [4, -4], [4, 4], [-4, 4]],
  error: [[0, -5], [5, 4], [-5, 4]],
};

/**
 * @param {Box} a
 * @param {Box} b
 */
export function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** @returns {Colours} */
function readColours() {
  const style = getComputedStyle(document.documentElement);
  const names = ["panel", "line", "ink", "quiet", "accent", "edge", "caller", "mono"];
  names.push(...OUTCOMES, ...OUTCOMES.map((outcome) => `${outcome}-tint`));
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

/**
 * @param {Pen} pen It draws in the layout's coordinates.
 * @param {Scene} scene
 */
export function paint(pen, scene) {
  const { layout, view, scale, selected } = scene;
  const colours = readColours();
  const groups = layout.groups.filter((group) => overlap(group, view));
  const tiles = groups.flatMap((group) => group.tiles.filter((tile) => overlap(tile, view)));
  const isReadable = scale >= READABLE_SCALE;
  pen.textBaseline = "middle";
  Object.assign(pen, { strokeStyle: colours.edge, lineWidth: 1 / scale, globalAlpha: 0.3 });
  if (!isReadable && layout.links.length <= MOST_EDGES) paintLinks(pen, layout.links);
  pen.globalAlpha = 1;
  for (const group of groups) paintBox(pen, group, 8, colours.panel, colours.line);

  if (isReadable || layout.hasLanes) {
    const near = new Set(layout.hasLanes ? layout.tiles : tiles);
    const edges = [...near].flatMap((from) => from.scc.callees.map((callee) => [from, layout.tiles[callee.id]]));
    pen.globalAlpha = layout.hasLanes ? 1 : 0.4;
    paintEdges(pen, edges.filter(([, to]) => near.has(to)), colours.edge, 1.1);
    pen.globalAlpha = 1;
  }
  if (isReadable) paintNeighbours(pen, scene, colours);
  pen.font = `12px ${colours.mono}`;
  if (isReadable) for (const tile of tiles) paintTile(pen, tile, scene, colours);
  else paintCells(pen, tiles, scene, colours);
  pen.globalAlpha = 1;
  for (const group of groups) paintTitle(pen, group, scene, colours);
  if (!isReadable) paintNeighbours(pen, scene, colours);
  if (selected) paintRing(pen, selected, colours.accent, 2 / Math.min(scale, 1));
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {number} radius
 * @param {string} fill
 * @param {string} stroke
 */
function paintBox(pen, { x, y, width, height }, radius, fill, stroke) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke });
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {Box} box
 * @param {string} colour
 * @param {number} thickness
 */
function paintRing(pen, { x, y, width, height }, colour, thickness) {
  const ring = { x: x - thickness, y: y - thickness, width: width + 2 * thickness, height: height + 2 * thickness };
  pen.lineWidth = thickness;
  paintBox(pen, ring, 8, "transparent", colour);
}

/**
 * @param {Pen} pen
 * @param {Box[][]} links
 */
function paintLinks(pen, links) {
  for (const ends of links) {
    pen.beginPath();
    for (const { x, y, width, height } of ends) pen.lineTo(x + width / 2, y + height / 2);
    pen.stroke();
  }
}

/**
 * @param {Pen} pen
 * @param {Tile[][]} edges
 * @param {string} colour
 * @param {number} thickness
 */
function paintEdges(pen, edges, colour, thickness) {
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: thickness });
  const head = 3.5 + 1.5 * thickness;
  for (const [from, to] of edges.slice(0, MOST_EDGES)) {
    const [x0, y0, x1, y1] = [from.x + from.width, from.y + from.height / 2, to.x - head, to.y + to.height / 2];
    const bend = Math.max(24, Math.min(Math.abs(x1 - x0) / 2, 160));
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + bend, y0, x1 - bend, y1, x1, y1);
    pen.stroke();
    pen.beginPath();
    for (const [x, y] of [[x1, y1 - head / 1.8], [to.x, y1], [x1, y1 + head / 1.8]]) pen.lineTo(x, y);
    pen.fill();
  }
}

/**
 * @param {Pen} pen
 * @param {Scene} scene
 * @param {Colours} colours
 */
function paintNeighbours(pen, { layout, selected, scale }, colours) {
  if (!selected) return;
  const unit = 1 / Math.min(scale, 1);
  const [callers, callees] = [selected.scc.callers, selected.scc.callees].map((it) => it.map(({ id }) => layout.tiles[id]));
  pen.setLineDash([5 * unit, 3 * unit]);
  paintEdges(pen, callers.map((caller) => [caller, selected]), colours.caller, 1.8 * unit);
  pen.setLineDash([]);
  paintEdges(pen, callees.map((callee) => [selected, callee]), colours.accent, 1.8 * unit);
  for (const caller of callers.slice(0, MOST_EDGES)) paintRing(pen, caller, colours.caller, unit);
  for (const callee of callees.slice(0, MOST_EDGES)) paintRing(pen, callee, colours.accent, unit);
}

/**
 * @param {Pen} pen
 * @param {Tile} tile
 * @param {Scene} scene
 * @param {Colours} colours
 */
function paintTile(pen, tile, { matching }, colours) {
  const { outcome } = tile.scc;
  const middle = tile.y + tile.height / 2;
  Object.assign(pen, { globalAlpha: matching.has(tile.scc) ? 1 : FADED, lineWidth: 1 });
  paintBox(pen, tile, 6, colours[`${outcome}-tint`], colours[outcome === "decline" ? "edge" : outcome]);
  pen.fillStyle = colours[outcome];
  pen.beginPath();
  for (const [x, y] of SHAPES[outcome]) pen.lineTo(tile.x + 12 + x, middle + y);
  pen.fill();
  pen.fillStyle = colours.ink;
  pen.fillText(tile.label, tile.x + TILE.inset, middle + 0.5, tile.width - TILE.inset - 4);
}

/**
 * From afar a tile is a patch of colour. Those that matter come last, and never shrink out of sight.
 * @param {Pen} pen
 * @param {Tile[]} tiles
 * @param {Scene} scene
 * @param {Colours} colours
 */
function paintCells(pen, tiles, { layout, matching, scale }, colours) {
  const isFiltered = matching.size < layout.tiles.length;
  for (const isMatch of [false, true]) {
    for (const outcome of OUTCOMES) {
      const standsOut = isMatch && (isFiltered || outcome !== "decline");
      const least = standsOut ? 2.5 / scale : 0;
      Object.assign(pen, { fillStyle: colours[outcome], globalAlpha: standsOut ? 1 : isMatch ? 0.45 : FADED / 2 });
      for (const { scc, x, y, width, height } of tiles) {
        if (scc.outcome !== outcome || matching.has(scc) !== isMatch) continue;
        pen.fillRect(x, y, Math.max(width, least), Math.max(height, least));
      }
    }
  }
}

/**
 * A block's title keeps its size from afar, and loses its start if it does not fit.
 * @param {Pen} pen
 * @param {import("./layout.js").Group} group
 * @param {Scene} scene
 * @param {Colours} colours
 */
function paintTitle(pen, group, { layout, scale }, colours) {
  const size = layout.hasLanes ? 12 : Math.max(12, 10 / scale);
  const room = Math.floor(group.width / (size * 0.6));
  if (room < 5) return;
  const short = group.title.replace(/^.*\/|\.chiba$/g, "");
  const title = group.title.length <= room ? group.title : short.length <= room ? short : `…${short.slice(1 - room)}`;
  const [x, y] = size > 12 ? [group.x, group.y + 20 - size / 2] : [group.x + 10, group.y + (layout.hasLanes ? 21 : 15)];
  Object.assign(pen, { font: `${size}px ${colours.mono}`, fillStyle: colours.quiet, strokeStyle: colours.panel });
  Object.assign(pen, { lineWidth: size / 4, lineJoin: "round" });
  pen.strokeText(title, x, y);
  pen.fillText(title, x, y);
}
