// The call graph: about thirty functions at first, and more around each one that is clicked.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { overview, tellingFunctions } from "../analysis/overview";
import { formatCount, plural } from "../format";
import { Legend, whereIs } from "../parts/cells";
import { useSize } from "../parts/hooks";
import type { ViewProps } from "../scene";
import { draw, type Placed, type PlacedEdge, type PlacedNode } from "./graph_layout";

/** Below this scale names cannot be read, so the graph scrolls instead of shrinking further. */
const smallestFit = 0.66;

function rectangle({ x, y, width, height }: Placed) {
  return { x: x - width / 2, y: y - height / 2, width, height, rx: 6 };
}

function Arrow({ scene, edge }: ViewProps & { edge: PlacedEdge }) {
  const share = Math.min(1, Math.max(0, edge.cost / scene.costs.total || 0));
  const near = edge.caller === scene.selected || edge.callee === scene.selected;
  const how = edge.indirect ? ", through functions that are not shown" : "";
  return (
    <g class={`edge${edge.indirect ? " indirect" : ""}${near ? " near" : ""}`}>
      <title>{`${scene.amount(edge.cost)}${edge.calls >= 0 ? `, ${plural(edge.calls, "call")}` : how}`}</title>
      <path d={edge.path} stroke-width={0.8 + 4 * Math.sqrt(share)} marker-end="url(#arrow)" />
      {edge.label && <rect {...rectangle(edge)} />}
      <text x={edge.x} y={edge.y + 4}>
        {edge.label}
      </text>
    </g>
  );
}

function Node({ scene, node, expandable }: ViewProps & { node: PlacedNode; expandable: boolean }) {
  const { state, update, matches, palette, profile } = scene;
  const { fn } = node;
  const choose = () =>
    update({ selected: fn, expanded: expandable ? [...state.expanded, fn] : state.expanded });
  const dim = matches && !matches.functions.has(fn);
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button
    <g
      class={dim ? "node dim" : "node"}
      role="button"
      tabIndex={0}
      aria-label={profile.functions[fn].short}
      aria-pressed={fn === scene.selected}
      onClick={choose}
      onKeyDown={(event) => event.key === "Enter" && choose()}
    >
      <title>{`${profile.functions[fn].name}\n${whereIs(scene, fn)}`}</title>
      <rect {...rectangle(node)} fill={palette.fill(fn)} />
      <text class="title" x={node.x} y={node.y - 3}>
        {node.title}
      </text>
      <text x={node.x} y={node.y + 12}>
        {node.figures}
      </text>
      {expandable && (
        <text class="plus" x={node.x + node.width / 2 - 6} y={node.y + 16}>
          +
        </text>
      )}
    </g>
  );
}

export function GraphView({ scene }: ViewProps) {
  const { costs, state, update, selected } = scene;
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [chosenScale, setScale] = useState(0);
  const telling = useMemo(() => tellingFunctions(scene.profile, costs), [scene.profile, costs]);
  const usual = useMemo(
    () => overview(costs, telling, state.expanded),
    [costs, telling, state.expanded],
  );
  const guest = usual.functions.includes(selected) ? 0 : selected;
  const shown = useMemo(
    () => (guest ? overview(costs, [...telling, guest], state.expanded) : usual),
    [costs, telling, guest, state.expanded, usual],
  );
  const drawing = useMemo(() => draw(scene, shown, size), [shown, size.width > 0]);
  const fit = Math.min(1.15, (size.width - 4) / drawing.width, (size.height - 4) / drawing.height);
  const scale = chosenScale || Math.max(smallestFit, fit);

  useLayoutEffect(() => {
    scroller.current
      ?.querySelector("[aria-pressed=true]")
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [drawing, selected, scale]);

  return (
    <>
      <div class="options">
        <Legend scene={scene} />
        <span class="hint">
          {shown.functions.length} of {formatCount(costs.functions.length)} functions. Click one for
          more. Dashed calls are indirect.
        </span>
        {state.expanded.length > 0 && (
          <button type="button" class="chip" onClick={() => update({ expanded: [] })}>
            Collapse
          </button>
        )}
        <span class="buttons">
          <button type="button" aria-label="Smaller" onClick={() => setScale(scale / 1.25)}>
            −
          </button>
          <button type="button" onClick={() => setScale(fit)}>
            Fit
          </button>
          <button type="button" aria-label="Larger" onClick={() => setScale(scale * 1.25)}>
            +
          </button>
        </span>
      </div>
      <div
        ref={scroller}
        class="graph"
        onPointerMove={(event) =>
          event.buttons === 1 && event.currentTarget.scrollBy(-event.movementX, -event.movementY)
        }
      >
        <svg
          width={drawing.width * scale}
          height={drawing.height * scale}
          viewBox={`0 0 ${drawing.width} ${drawing.height}`}
          aria-label="Functions and calls"
        >
          <marker
            id="arrow"
            markerUnits="userSpaceOnUse"
            markerWidth="9"
            markerHeight="10"
            refX="7"
            refY="5"
            orient="auto"
          >
            <path d="M0 0L9 5L0 10z" />
          </marker>
          {drawing.groups.map((group) => (
            <g key={`${group.x} ${group.y}`} class={group.cycle ? "group cycle" : "group"}>
              <rect {...rectangle(group)} />
              <text x={group.x - group.width / 2 + 5} y={group.y - group.height / 2 + 4}>
                {group.label}
              </text>
            </g>
          ))}
          {drawing.edges.map((edge) => (
            <Arrow
              key={`${edge.caller} ${edge.callee} ${edge.indirect}`}
              scene={scene}
              edge={edge}
            />
          ))}
          {drawing.nodes.map((node) => (
            <Node
              key={node.fn}
              scene={scene}
              node={node}
              expandable={shown.expandable.has(node.fn)}
            />
          ))}
        </svg>
      </div>
    </>
  );
}
