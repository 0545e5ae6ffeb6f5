// The lines that allocate, with peak, churn and leaks side by side, and the chosen one's spread.

import { useState } from "preact/hooks";
import type { AllocationSite, Buckets } from "../data";
import { formatCost, formatShare } from "../format";
import { Rows } from "../parts/rows";
import type { ViewProps } from "../scene";

const usualFigures = ["peak", "allocated", "blocks", "shortLived", "left", "lost"] as const;
const allFigures = [...usualFigures, "neverRead", "neverUsed"] as const;
type Figure = (typeof allFigures)[number];

function cell(site: AllocationSite, figure: Figure): string {
  if (!site[figure]) return "";
  if (figure === "shortLived") return formatShare(site.shortLived, site.blocks);
  return formatCost(site[figure], figure === "blocks" ? "count" : "bytes");
}

function Histogram({ title, buckets, unit }: { title: string; buckets: Buckets; unit: string }) {
  const most = Math.max(...buckets.count);
  const range = (index: number) => {
    const [from, to] = [buckets.low, buckets.high].map((ends) => formatCost(ends[index], unit));
    return from === to ? from : `${from} – ${to}`;
  };
  return (
    <figure>
      <h2>{title}</h2>
      {buckets.count.map((count, index) => (
        <p key={buckets.low[index]}>
          <span>{range(index)}</span>
          <span class="cost total" style={{ "--share": `${(100 * count) / most}%` }}>
            {formatCost(count, "count")}
          </span>
        </p>
      ))}
      {!buckets.count.length && <p>None</p>}
    </figure>
  );
}

export function AllocationsView({ scene: { profile, state, update } }: ViewProps) {
  const [order, setOrder] = useState<Figure>("peak");
  const [picked, setPicked] = useState<AllocationSite | null>(null);
  const sites = [...(profile.memory?.sites ?? [])].sort((a, b) => b[order] - a[order]);
  const chosen = picked ?? sites[0];
  const left = profile.memory?.snapshot ? "Live" : "Leaked";
  const labels = [
    "Peak",
    "Allocated",
    "Blocks",
    "Short-lived",
    left,
    "Lost",
    "Never read",
    "Never used",
  ];
  const figures: readonly Figure[] = profile.memory?.knowsUse ? allFigures : usualFigures;
  const row = (index: number) => {
    const site = sites[index];
    return (
      <>
        {figures.map((figure) => (
          <span key={figure} class="calls">
            {cell(site, figure)}
          </span>
        ))}
        <span class="name">{site.place}</span>
        <span class="where">{profile.functions[site.function].short}</span>
      </>
    );
  };
  return (
    <div class="table">
      <div class="row headings">
        {figures.map((figure, index) => (
          <button
            key={figure}
            type="button"
            class="calls"
            aria-pressed={figure === order}
            onClick={() => setOrder(figure)}
          >
            {labels[index]}
          </button>
        ))}
        <span class="name">Allocated at, whole run</span>
      </div>
      <Rows
        label="Allocations"
        count={sites.length}
        cursor={sites.indexOf(chosen)}
        focused={state.view === "allocations"}
        row={row}
        onMove={(index, how) => {
          setPicked(sites[index]);
          update({ selected: sites[index].function }, how);
        }}
        onOpen={() => update({ view: "source" })}
      />
      {chosen && (
        <div class="spreads">
          <Histogram title={`Sizes at ${chosen.place}`} buckets={chosen.sizes} unit="bytes" />
          <Histogram
            title="Lifetimes of those freed"
            buckets={chosen.lifetimes}
            unit="nanoseconds"
          />
          {chosen.offsets.count.length > 0 && (
            <Histogram title="Accesses by offset" buckets={chosen.offsets} unit="count" />
          )}
        </div>
      )}
    </div>
  );
}
