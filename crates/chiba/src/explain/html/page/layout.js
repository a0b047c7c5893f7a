// Places the SCCs. A small graph has a lane for each file, and calls go to the right. A large one has a block for each.

import { visible } from "./dom.js";

/** @typedef {import("./data.js").Scc} Scc */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/** @typedef {Box & {scc: Scc, label: string, group: Group}} Tile */
/** @typedef {Box & {title: string, tiles: Tile[]}} Group */
/** @typedef {{tiles: Tile[], groups: Group[], links: [Group, Group][], width: number, height: number, hasLanes: boolean}} Layout */

export const TILE = { height: 24, character: 7.25, inset: 23, mostCharacters: 24 };
const MOST_IN_LANES = 80;
const ROW = TILE.height + 7;
const PADDING = 9;
const TITLE_HEIGHT = 28;
const BLOCK_GAP = 70;
/** The usual shape of the canvas. */
const ASPECT = 2.8;

/**
 * @param {Scc[]} sccs
 * @returns {Layout}
 */
export function layOut(sccs) {
  const depths = depthsOf(sccs);
  /** @type {Map<string, Group>} */
  const byTitle = new Map();
  const tiles = sccs.map((scc) => {
    const group = byTitle.get(scc.group) ?? { x: 0, y: 0, width: 0, height: 0, title: visible(scc.group), tiles: [] };
    const tile = { x: 0, y: 0, width: 0, height: TILE.height, scc, label: "", group };
    byTitle.set(scc.group, group);
    group.tiles.push(tile);
    return tile;
  });
  const groups = [...byTitle.values()];
  for (const group of groups) {
    labelTiles(group.tiles);
    group.tiles.sort((a, b) => depths[a.scc.id] - depths[b.scc.id]);
  }
  groups.sort((a, b) => depths[a.tiles[0].scc.id] - depths[b.tiles[0].scc.id]);
  const hasLanes = sccs.length <= MOST_IN_LANES;
  if (hasLanes) placeInLanes(groups, tiles, depths);
  else placeInBlocks(groups);
  const width = greatest(groups.map((group) => group.x + group.width));
  const height = greatest(groups.map((group) => group.y + group.height));
  return { tiles, groups, links: hasLanes ? [] : linksOf(groups, tiles), width, height, hasLanes };
}

/** @param {number[]} numbers */
function greatest(numbers) {
  return numbers.reduce((a, b) => Math.max(a, b), 0);
}

/**
 * The longest chain of callers above each. Rewrites can make cycles, which are cut at their first SCC.
 * @param {Scc[]} sccs
 */
function depthsOf(sccs) {
  const depths = sccs.map(() => 0);
  const waiting = sccs.map((scc) => scc.callers.length);
  const ready = sccs.filter((scc) => scc.callers.length === 0);
  for (let done = 0, cut = 0; done < sccs.length; done++) {
    if (done === ready.length) {
      while (waiting[cut] === 0) cut++;
      waiting[cut] = 0;
      ready.push(sccs[cut]);
    }
    for (const callee of ready[done].callees.filter((it) => waiting[it.id] > 0)) {
      depths[callee.id] = Math.max(depths[callee.id], depths[ready[done].id] + 1);
      if (--waiting[callee.id] === 0) ready.push(callee);
    }
  }
  return depths;
}

/**
 * Leaves out the part of the path that all share.
 * @param {Tile[]} tiles
 */
function labelTiles(tiles) {
  let prefix = tiles[0].scc.name.split("[")[0].replace(/[^.]*$/, "");
  for (const { scc } of tiles) while (!scc.name.startsWith(prefix)) prefix = prefix.replace(/[^.]*\.$/, "");
  for (const tile of tiles) {
    const { name, members } = tile.scc;
    const characters = Array.from(visible(name.slice(prefix.length)));
    if (characters.length > TILE.mostCharacters) characters.splice(TILE.mostCharacters - 1, Infinity, "…");
    tile.label = characters.join("") + (members.length > 1 ? ` +${members.length - 1}` : "");
    // Letters beyond the alphabets take about two cells.
    tile.width = TILE.inset + tile.label.replace(/[\u2e80-\ud7ff]/g, "..").length * TILE.character + PADDING;
  }
}

/**
 * @param {Group[]} groups
 * @param {Tile[]} tiles
 * @param {number[]} depths
 */
function placeInLanes(groups, tiles, depths) {
  const starts = [greatest(groups.map((group) => group.title.length)) * TILE.character + 3 * PADDING];
  const columns = Array.from({ length: greatest(depths) + 1 }, (_, depth) => {
    const column = tiles.filter((tile) => depths[tile.scc.id] === depth);
    starts.push(starts[depth] + greatest(column.map((tile) => tile.width)) + 52);
    return column;
  });
  let y = 0;
  for (const group of groups) {
    const rows = greatest(columns.map((column) => column.filter((tile) => tile.group === group).length));
    Object.assign(group, { y, width: starts[columns.length] - 36, height: (rows - 1) * ROW + TILE.height + 2 * PADDING });
    y += group.height + 6;
  }
  /** @param {Tile} tile */
  const pull = ({ scc }) => scc.callers.reduce((sum, caller) => sum + tiles[caller.id].y / scc.callers.length, 0);
  columns.forEach((column, depth) => {
    column.sort((a, b) => pull(a) - pull(b));
    for (const group of groups) {
      const stack = column.filter((tile) => tile.group === group);
      const top = group.y + (group.height - (stack.length - 1) * ROW - TILE.height) / 2;
      stack.forEach((tile, row) => Object.assign(tile, { x: starts[depth], y: top + row * ROW }));
    }
  });
}

/** @param {Group[]} groups */
function placeInBlocks(groups) {
  for (const group of groups) {
    const width = greatest(group.tiles.map((tile) => tile.width));
    const rows = Math.min(group.tiles.length, Math.ceil(Math.sqrt((group.tiles.length * (width + 24)) / ROW / 1.4)));
    group.tiles.forEach((tile, index) => {
      const [x, y] = [PADDING + Math.floor(index / rows) * (width + 24), TITLE_HEIGHT + (index % rows) * ROW];
      Object.assign(tile, { x, y, width });
    });
    const tilesEnd = Math.ceil(group.tiles.length / rows) * (width + 24) - 24;
    group.width = Math.max(tilesEnd, group.title.length * TILE.character) + 2 * PADDING;
    group.height = TITLE_HEIGHT + rows * ROW + 2;
  }
  const area = groups.reduce((sum, group) => sum + (group.width + BLOCK_GAP) * (group.height + BLOCK_GAP), 0);
  let [x, y, bottom] = [0, 0, 0];
  for (const group of groups) {
    if (x > 0 && x + group.width / 2 > Math.sqrt(area * ASPECT)) [x, y] = [0, bottom + BLOCK_GAP];
    Object.assign(group, { x, y });
    for (const tile of group.tiles) Object.assign(tile, { x: tile.x + x, y: tile.y + y });
    [x, bottom] = [x + group.width + BLOCK_GAP, Math.max(bottom, y + group.height)];
  }
}

/**
 * The pairs of groups with a call from one to the other.
 * @param {Group[]} groups
 * @param {Tile[]} tiles
 */
function linksOf(groups, tiles) {
  return groups.flatMap((from) => {
    const called = new Set(from.tiles.flatMap((tile) => tile.scc.callees.map((callee) => tiles[callee.id].group)));
    called.delete(from);
    return [...called].map((to) => /** @type {[Group, Group]} */ ([from, to]));
  });
}
