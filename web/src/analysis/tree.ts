// A tree of functions, indexed so that a stack's recursion is counted once.

import type { TreeColumns } from "../data";

export class Tree {
  readonly size: number;
  readonly parent: number[];
  readonly fn: number[];
  /** Node 0 is the root, so 0 also ends each of these lists. */
  readonly firstChild: Int32Array;
  readonly nextSibling: Int32Array;
  /** The nearest ancestor that is the same function. */
  readonly outer: Int32Array;
  private readonly firstOfFunction: Int32Array;
  private readonly nextOfFunction: Int32Array;

  constructor(columns: TreeColumns, functions: number) {
    this.parent = columns.parent;
    this.fn = columns.function;
    this.size = this.parent.length;
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    this.outer = new Int32Array(this.size);
    this.firstOfFunction = new Int32Array(functions);
    this.nextOfFunction = new Int32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[this.parent[node]];
      this.firstChild[this.parent[node]] = node;
      this.nextOfFunction[node] = this.firstOfFunction[this.fn[node]];
      this.firstOfFunction[this.fn[node]] = node;
    }
    this.linkRecursion(functions);
  }

  private linkRecursion(functions: number): void {
    const innermost = new Int32Array(functions);
    let node = this.firstChild[0];
    while (node) {
      this.outer[node] = innermost[this.fn[node]];
      innermost[this.fn[node]] = node;
      let next = this.firstChild[node];
      for (; !next && node; node = this.parent[node]) {
        innermost[this.fn[node]] = this.outer[node];
        next = this.nextSibling[node];
      }
      node = next;
    }
  }

  nodesOf(fn: number): number[] {
    const nodes = [];
    for (let node = this.firstOfFunction[fn]; node; node = this.nextOfFunction[node]) {
      nodes.push(node);
    }
    return nodes;
  }

  childrenOf(parent: number): number[] {
    const nodes = [];
    for (let node = this.firstChild[parent]; node; node = this.nextSibling[node]) nodes.push(node);
    return nodes;
  }

  /** Whether the call that leads to `node` is already made further out on its stack. */
  repeatsCall(node: number): boolean {
    const caller = this.fn[this.parent[node]];
    for (let outer = this.outer[node]; outer; outer = this.outer[outer]) {
      if (this.fn[this.parent[outer]] === caller) return true;
    }
    return false;
  }

  /** Marks each node that has a wanted function on its stack. */
  beneath(wanted: (fn: number) => boolean): Uint8Array {
    const marks = new Uint8Array(this.size);
    for (let node = 1; node < this.size; node++) {
      if (marks[this.parent[node]] || wanted(this.fn[node])) marks[node] = 1;
    }
    return marks;
  }
}

const trees = new WeakMap<TreeColumns, Tree>();

/** Indexes each tree once, however often the filters change. */
export function indexedTree(columns: TreeColumns, functions: number): Tree {
  const tree = trees.get(columns) ?? new Tree(columns, functions);
  trees.set(columns, tree);
  return tree;
}
