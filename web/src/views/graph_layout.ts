// Places the nodes, edges and groups of a call graph.

import { graphlib, layout } from "@dagrejs/dagre";
import { groupBy } from "../analysis/costs";
import type { Edge, Overview } from "../analysis/overview";
import { moduleName } from "../colours";
import type { Size } from "../parts/hooks";
import type { Scene } from "../scene";

export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are the middle. */
export type Placed = Point & Size;

export interface PlacedNode extends Placed {
  fn: number;
  title: string;
  figures: string;
}

export interface PlacedEdge extends Edge, Placed {
  label: string;
  points: Point[];
}

export interface PlacedGroup extends Placed {
  label: string;
  cycle: boolean;
}

export interface Drawing extends Size {
  nodes: PlacedNode[];
  edges: PlacedEdge[];
  groups: PlacedGroup[];
}

const longestTitle = 30;

function textWidth(text: string, font: string): number {
  const context = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return context.measureText(text).width;
}

function nodeFor(scene: Scene, fn: number): PlacedNode {
  const { short } = scene.profile.functions[fn];
  const { self, inclusive, total } = scene.costs;
  const title =
    short.length > longestTitle ? `${short.slice(0, 10)}…${short.slice(11 - longestTitle)}` : short;
  const own = self[fn] >= total / 1000 ? `, self ${scene.share(self[fn])}` : "";
  const figures = (scene.costs.rough(fn) ? "≈" : "") + (scene.share(inclusive[fn]) || "0%") + own;
  const width = 18 + Math.max(textWidth(title, "600 13px"), textWidth(figures, "12px"));
  return { fn, title, figures, width, height: 38, x: 0, y: 0 };
}

/** Each cycle; then each module, for those functions that it calls among themselves. */
function groupsOf({ profile }: Scene, { functions, edges, cycles }: Overview) {
  const groups = cycles.map((members) => ({ label: "cycle", cycle: true, members }));
  const modules = groupBy(functions, (fn) => moduleName(profile, fn));
  for (const [label, all] of modules) {
    const free = all.filter((fn) => !cycles.some((cycle) => cycle.includes(fn)));
    const inner = edges.filter(
      ({ caller, callee }) => free.includes(caller) && free.includes(callee),
    );
    const members = [...new Set(inner.flatMap(({ caller, callee }) => [caller, callee]))];
    // A box around most of the graph tells nothing.
    if (label && members.length && all.length < 0.7 * functions.length)
      groups.push({ label, cycle: false, members });
  }
  return groups;
}

export function draw(scene: Scene, overview: Overview): Drawing {
  const graph = new graphlib.Graph({ compound: true, multigraph: true });
  graph.setGraph({ nodesep: 14, ranksep: 14, edgesep: 8, marginx: 10, marginy: 14 });
  const nodes = overview.functions.map((fn) => nodeFor(scene, fn));
  for (const node of nodes) graph.setNode(String(node.fn), node);
  const groups = groupsOf(scene, overview).map(({ label, cycle, members }, index) => {
    const group = { label, cycle, x: 0, y: 0, width: 0, height: 0 };
    graph.setNode(`group ${index}`, group);
    for (const fn of members) graph.setParent(String(fn), `group ${index}`);
    return group;
  });
  const edges = overview.edges.map((edge, index) => {
    const label =
      ((edge.indirect ? scene.costs.estimated : scene.costs.rough(edge.callee)) ? "≈" : "") +
      scene.share(edge.cost);
    const weight = 1 + Math.round(8 * Math.min(1, Math.max(0, edge.cost / scene.costs.total || 0)));
    const width = textWidth(label, "11px");
    const placed = {
      ...edge,
      label,
      weight,
      width,
      height: 12,
      labeloffset: 5,
      points: [],
      x: 0,
      y: 0,
    };
    graph.setEdge(String(edge.caller), String(edge.callee), placed, String(index));
    return placed;
  });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return { nodes, edges, groups, width, height };
}

/** A curve from the first point to the last, which bends at the points between. */
export function curve(points: Point[]): string {
  const spell = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const bends = points.slice(1, -1).map((point, index) => {
    const next = points[index + 2];
    const last = index + 3 === points.length;
    return `Q${spell(point)} ${spell(last ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return `M${spell(points[0])}${bends.join("") || `L${spell(points[1])}`}`;
}
