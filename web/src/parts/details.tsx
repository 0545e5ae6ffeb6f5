// The side panel: the selected function's cost, hottest lines, callers and callees.

import { useMemo, useState } from "preact/hooks";
import type { Link } from "../analysis/costs";
import { hottest, type SourceLine, sourceLines } from "../analysis/lines";
import { baseName, formatCount, plural } from "../format";
import type { ViewProps } from "../scene";
import { CostCell, FunctionName, whereIs } from "./cells";
import { useDeferred } from "./hooks";
import { OtherMetrics } from "./other_metrics";

const linksAtFirst = 6;

function Links({ scene, title, links }: ViewProps & { title: string; links: Link[] }) {
  const [all, setAll] = useState(false);
  if (!links.length) return null;
  const shown = all || links.length <= linksAtFirst + 1 ? links : links.slice(0, linksAtFirst);
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {shown.map(({ fn, cost, calls }) => (
        <button key={fn} type="button" class="link" onClick={() => scene.update({ selected: fn })}>
          <CostCell scene={scene} cost={cost} kind="total" rough={scene.costs.rough(fn)} />
          <FunctionName scene={scene} fn={fn} />
          {calls >= 0 && <span class="where">{plural(calls, "call")}</span>}
        </button>
      ))}
      {shown.length < links.length && (
        <button type="button" class="more" onClick={() => setAll(true)}>
          {links.length - shown.length} more
        </button>
      )}
    </section>
  );
}

/** The hottest line among its neighbours, and the other lines that come close to it. */
function excerpt(lines: SourceLine[]): SourceLine[] {
  const numbered = lines.filter((line) => line.number);
  const top = numbered[hottest(numbered)];
  if (!top) return [];
  const hot = numbered
    .filter((line) => line.total >= top.total / 8)
    .sort((a, b) => b.total - a.total)
    .slice(0, 4);
  const near = (line: SourceLine) => line.text?.trim() && Math.abs(line.number - top.number) <= 2;
  return numbered.filter((line) => hot.includes(line) || near(line));
}

function HotLines({ scene, fn }: ViewProps & { fn: number }) {
  const { profile, costs } = scene;
  const lines = useMemo(() => excerpt(sourceLines(profile, costs, fn)), [profile, costs, fn]);
  const listing = profile.listings[fn];
  if (!lines.length || !listing) return null;
  const top = lines[hottest(lines)];
  const indent = Math.min(
    ...lines.map(({ text }) => (text?.trim() ? text.search(/\S/) : Infinity)),
  );
  return (
    <section aria-label="Hottest lines">
      <h3>
        Hottest lines{" "}
        <span>
          {baseName(profile.files[listing.file])}
          {profile.metrics.length > 1 && `, by ${scene.metric.name}`}
        </span>
      </h3>
      <button
        type="button"
        class="excerpt"
        title="Show the source"
        onClick={() => scene.update({ view: "source" })}
      >
        {lines.map((line) => (
          <span
            key={line.number}
            class={line === top ? "line hottest" : "line"}
            style={{ "--heat": line.total / top.total }}
          >
            <span class="share">{scene.share(line.total)}</span>
            <span class="number">{line.number}</span>
            <code>{line.text?.slice(indent)}</code>
          </span>
        ))}
      </button>
      <p class="aside">{listing.sourceWarning}</p>
    </section>
  );
}

export function Details({ scene }: ViewProps) {
  const { profile, costs } = scene;
  const fn = useDeferred(scene.selected);
  const { name, short } = profile.functions[fn];
  const callers = useMemo(() => costs.callers(fn), [costs, fn]);
  const callees = useMemo(() => costs.callees(fn), [costs, fn]);
  const calls = costs.calls?.[fn] ?? -1;
  const figure = (label: string, cost: number) => (
    <div>
      <dt>{label}</dt>
      <dd>
        <b>{scene.share(cost) || "0%"}</b> {cost ? scene.amount(cost) : ""}
      </dd>
    </div>
  );
  return (
    <aside key={fn} class="panel details" aria-label="Selected function">
      <h2>
        <FunctionName scene={scene} fn={fn} />
      </h2>
      {name !== short && <p class="aside signature">{name}</p>}
      <p class="aside">{whereIs(scene, fn)}</p>
      <dl>
        {figure("Self", costs.self[fn])}
        {figure(costs.rough(fn) ? "Inclusive, estimated" : "Inclusive", costs.inclusive[fn])}
        {calls >= 0 && (
          <div>
            <dt>Calls</dt>
            <dd>
              <b>{formatCount(calls)}</b>
            </dd>
          </div>
        )}
      </dl>
      {scene.state.view !== "source" && <HotLines scene={scene} fn={fn} />}
      <Links scene={scene} title="Callers" links={callers} />
      <Links scene={scene} title="Callees" links={callees} />
      <OtherMetrics scene={scene} fn={fn} />
    </aside>
  );
}
