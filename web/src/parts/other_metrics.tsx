// A function's self cost in a counted run's other events, such as its cache misses.

import { summaryFor } from "../analysis/summed";
import { formatCost, formatShare } from "../format";
import type { Scene, ViewProps } from "../scene";

/** Calls have their own place in the panel. */
function otherCosts({ profile, metric, stored, filter }: Scene, fn: number) {
  return profile.metrics.flatMap((other, index) => {
    const costs = profile.costs[index];
    if (stored.kind !== "summed" || costs.kind !== "summed") return [];
    const { graph, total } = summaryFor(costs, filter);
    const self = graph.functions.self[graph.functions.function.indexOf(fn)];
    return self && other !== metric && other.name !== "calls" ? [{ ...other, self, total }] : [];
  });
}

export function OtherMetrics({ scene, fn }: ViewProps & { fn: number }) {
  const others = otherCosts(scene, fn);
  if (!others.length) return null;
  return (
    <section aria-label="Other metrics">
      <h3>
        Other metrics <span>self; a click shows one</span>
      </h3>
      {others.map(({ name, meaning, unit, self, total }) => (
        <button
          key={name}
          type="button"
          class="link"
          title={meaning}
          onClick={() => scene.update({ metric: name, selected: fn })}
        >
          <span class="cost self" style={{ "--share": `${(100 * self) / total}%` }}>
            <span class="amount">{formatCost(self, unit)}</span>
            <span class="share">{formatShare(self, total)}</span>
          </span>
          <span class="name">
            {name} <span class="aside">{meaning}</span>
          </span>
        </button>
      ))}
    </section>
  );
}
