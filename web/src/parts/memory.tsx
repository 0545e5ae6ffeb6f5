// Memory in use over time, with the peak marked.

import { useState } from "preact/hooks";
import type { Curve } from "../data";
import { formatBytes, formatNanoseconds } from "../format";
import { Ticks } from "./ticks";

/** Each level holds until the next. The path runs from 0 to 1 both ways, with 0 at the top. */
function outline(curve: Curve, end: number, top: number): string {
  const steps = curve.bytes.map(
    (value, index) => `H${curve.nanoseconds[index] / end}V${1 - value / top}`,
  );
  return `M0 1${steps.join("")}V1Z`;
}

function levelAt(curve: Curve, moment: number): number {
  const next = curve.nanoseconds.findIndex((start) => start > moment);
  return curve.bytes[(next < 0 ? curve.bytes.length : next) - 1] ?? 0;
}

function Peak({ curve, end, top }: { curve: Curve; end: number; top: number }) {
  const value = Math.max(...curve.bytes);
  const moment = curve.nanoseconds[curve.bytes.indexOf(value)];
  return (
    <div
      class={moment > end / 2 ? "peak late" : "peak"}
      style={{ left: `${(100 * moment) / end}%`, height: `${(100 * value) / top}%` }}
    >
      <span>
        peak {formatBytes(value)} at {formatNanoseconds(moment)}
      </span>
    </div>
  );
}

export function MemoryChart({ curves }: { curves: Curve[] }) {
  const [moment, setMoment] = useState<number | null>(null);
  if (!curves.length) return null;
  const end = Math.max(1, ...curves.flatMap((curve) => curve.nanoseconds));
  const top = Math.max(1, ...curves.flatMap((curve) => curve.bytes));
  const follow = (event: PointerEvent) => {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    setMoment(((event.clientX - left) / width) * end);
  };
  return (
    <section class="panel memory" aria-label="Memory over time">
      <div class="legend-column">
        <h2>{moment === null ? "Memory over time" : `At ${formatNanoseconds(moment)}`}</h2>
        {curves.map((curve, index) => (
          <p key={curve.name} class={`curve-${index}`}>
            {curve.name}{" "}
            {moment === null
              ? `up to ${formatBytes(Math.max(...curve.bytes))}`
              : formatBytes(levelAt(curve, moment))}
          </p>
        ))}
      </div>
      <div class="chart" onPointerMove={follow} onPointerLeave={() => setMoment(null)}>
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
          {curves.map((curve, index) => (
            <path key={curve.name} class={`curve-${index}`} d={outline(curve, end, top)} />
          ))}
        </svg>
        <Peak curve={curves[0]} end={end} top={top} />
        <Ticks from={0} to={end / 1e9} />
      </div>
    </section>
  );
}
