// Levels over the whole run, such as the bytes in use, each with its peak marked.

import { useMemo } from "preact/hooks";
import type { Curve } from "../data";
import { formatCost } from "../format";
import type { ViewProps } from "../scene";

function CurvePlot({
  curve: { name, unit, nanoseconds, value },
  end,
}: {
  curve: Curve;
  end: number;
}) {
  const { peak, path, width } = useMemo(() => {
    const order = [...value.keys()].sort((a, b) => nanoseconds[a] - nanoseconds[b]);
    const peak = order.reduce((best, point) => (value[point] > value[best] ? point : best));
    const width = Math.max(1, end, nanoseconds[order[order.length - 1]]);
    const points = order.map(
      (point) => `L${nanoseconds[point] / width},${1 - value[point] / (value[peak] || 1)}`,
    );
    return { peak, width, path: `M${nanoseconds[order[0]] / width},1${points.join("")}V1` };
  }, [nanoseconds, value, end]);
  const x = nanoseconds[peak] / width;
  const label = `peak ${formatCost(value[peak], unit)} at ${formatCost(nanoseconds[peak], "nanoseconds")}`;
  return (
    <section class="panel curve" aria-label={name}>
      <div>
        {name}
        <p class="aside">{label}</p>
      </div>
      <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-label={label}>
        <path d={path} />
        <line x1={x} x2={x} y1="0" y2="1" />
      </svg>
    </section>
  );
}

export function Curves({ scene: { profile, timed } }: ViewProps) {
  // Beneath a timeline, the two share one axis.
  const end = timed ? profile.end * 1e9 : 0;
  return profile.curves.map((curve) => <CurvePlot key={curve.name} curve={curve} end={end} />);
}
