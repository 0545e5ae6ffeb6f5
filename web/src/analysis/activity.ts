// How much each thread did in each slice of time.

import type { Profile } from "../data";

export interface Lane {
  /** 0 for the lane that gathers the least busy threads. */
  scope: number;
  label: string;
}

export interface Lanes {
  lanes: Lane[];
  ofThread: number[];
}

const mostLanes = 64;

/** Busiest first. */
export function findLanes(profile: Profile, costs: number[]): Lanes {
  const totals: number[] = [];
  const { thread } = profile.samples;
  for (let row = 0; row < costs.length; row++) {
    totals[thread[row]] = (totals[thread[row]] ?? 0) + costs[row];
  }
  const busy = profile.scopes
    .map(({ label, threads, process }, scope) => ({ scope, label, process, thread: threads[0] }))
    .filter((entry) => entry.scope && !entry.process && totals[entry.thread])
    .sort((a, b) => totals[b.thread] - totals[a.thread]);
  const lanes: Lane[] = busy.slice(0, mostLanes);
  if (busy.length > mostLanes) lanes.push({ scope: 0, label: `${busy.length - mostLanes} others` });
  if (!lanes.length) lanes.push({ scope: 0, label: "All threads" });
  const ofThread = new Array<number>(totals.length).fill(lanes.length - 1);
  for (const [lane, entry] of busy.slice(0, mostLanes).entries()) ofThread[entry.thread] = lane;
  return { lanes, ofThread };
}

/** Cost by lane, slice and part, where `partOfStack` gives each stack one of `parts` parts. */
export function activity(
  profile: Profile,
  costs: number[],
  { lanes, ofThread }: Lanes,
  slices: number,
  partOfStack: Uint8Array,
  parts: number,
): Float64Array {
  const { stack, thread, microseconds } = profile.samples;
  const cells = new Float64Array(lanes.length * slices * parts);
  const scale = slices / profile.end / 1e6;
  for (let row = 0; row < costs.length; row++) {
    const slice = Math.min(slices - 1, Math.floor(microseconds[row] * scale));
    if (!costs[row]) continue;
    cells[(ofThread[thread[row]] * slices + slice) * parts + partOfStack[stack[row]]] += costs[row];
  }
  return cells;
}
