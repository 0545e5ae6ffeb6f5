// What src/views/page writes into the page. Tables are columns; row 0 of each is blank.

export type Origin = "native" | "python" | "builtin" | "kernel" | "other";

export interface FunctionFacts {
  name: string;
  short: string;
  origin: Origin;
  module: number;
  file: number;
  line: number;
}

export interface Finding {
  kind: string;
  text: string;
  /** 0 where the finding is about no one function. */
  function: number;
}

export interface Metric {
  name: string;
  unit: string;
  /** Such as "2.41 s of CPU time". */
  heading: string;
  findings: Finding[];
}

/** An entry of the thread picker. The first is the whole run, and lists no threads. */
export interface Scope {
  label: string;
  threads: number[];
  process: boolean;
}

export interface SourceText {
  /** The number of the first of `lines`. */
  first: number;
  lines: string[];
}

export interface Facts {
  command: string;
  method: string;
  modules: string[];
  files: string[];
  functions: FunctionFacts[];
  scopes: Scope[];
  metrics: Metric[];
  /** By function. */
  sources: Record<number, SourceText | undefined>;
}

/** A tree of functions. A parent comes before its children. */
export interface TreeColumns {
  parent: number[];
  function: number[];
}

export interface Edges {
  caller: number[];
  callee: number[];
  cost: number[];
  /** -1 where calls were not counted. */
  calls: number[];
}

/** Costs worked out ahead, for a metric that has no samples to add up again. */
export interface Summary {
  scope: number;
  folded: boolean;
  total: number;
  estimated: boolean;
  /** Branches too small to draw are left out, so a node's total can exceed its parts. */
  tree: TreeColumns & { self: number[]; total: number[] };
  functions: { function: number[]; self: number[]; inclusive: number[]; calls: number[] };
  edges: Edges;
}

export interface SummedCosts {
  kind: "summed";
  summaries: Summary[];
  /** Cost at each listed location, and in the calls made from it. */
  sites: { location: number[]; thread: number[]; self: number[]; called: number[] };
}

export interface SampledCosts {
  kind: "sampled";
  /** One for each row of `Bulk.samples`; it may end early. */
  costs: number[];
}

export interface StackTree extends TreeColumns {
  nodeOfStack: number[];
  /** For the whole run: by function, and by edge. Empty if calls were not counted. */
  calls: number[];
  edges: Edges;
}

export interface Instruction {
  address: string;
  text: string;
  /** The function's own line that it belongs to, or 0. */
  line: number;
  /** Such as "taken 12 of 40 times". */
  jump: string;
}

/** Where the cost of one function falls. */
export interface Listing {
  file: number;
  warnings: string[];
  instructions: Instruction[];
  /** For each location within the function: its line, and its index in `instructions` or -1. */
  places: { location: number[]; line: number[]; instruction: number[]; own: number[] };
}

export interface Bulk {
  stacks: { parent: number[]; location: number[] };
  /** `step` is the microseconds since the row before; it is empty for a profile without times. */
  samples: { stack: number[]; thread: number[]; step: number[] };
  full: StackTree;
  /** Null where folding changes nothing. */
  folded: StackTree | null;
  /** One for each metric. */
  costs: (SampledCosts | SummedCosts)[];
  /** By function. */
  listings: Record<number, Listing | undefined>;
}

export interface Profile extends Facts, Bulk {
  /** Of each sample, in seconds; empty for a profile without times. */
  times: Float64Array;
  /** The time of the last sample. */
  end: number;
}

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

async function unpack(base64: string): Promise<Bulk> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export async function loadProfile(): Promise<Profile> {
  const facts: Facts = JSON.parse(embedded("facts"));
  const bulk = await unpack(embedded("bulk"));
  const steps = bulk.samples.step;
  const times = new Float64Array(steps.length);
  let microseconds = 0;
  let end = 0;
  for (let row = 0; row < steps.length; row++) {
    microseconds += steps[row];
    times[row] = microseconds / 1e6;
    end = Math.max(end, times[row]);
  }
  return { ...facts, ...bulk, times, end };
}
