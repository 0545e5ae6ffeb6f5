// The answer, in words. A click on a finding selects the function that it is about.

import type { Finding } from "../data";
import type { ViewProps } from "../scene";

/** Shares and places in the source stand out, so that a finding reads at a glance. */
function emphasised(text: string) {
  const parts = text.split(/(\d+(?:\.\d+)?%|[\w.+-]+\.\w+:\d+)/);
  return parts.map((part, index) => (index % 2 ? <b key={part}>{part}</b> : part));
}

function FindingLine({ scene, finding }: ViewProps & { finding: Finding }) {
  if (!finding.function)
    return <li class={finding.caveat ? "note" : ""}>{emphasised(finding.text)}</li>;
  return (
    <li class={finding.caveat ? "note" : ""}>
      <button type="button" onClick={() => scene.update({ selected: finding.function, zoom: [] })}>
        {emphasised(finding.text)}
      </button>
    </li>
  );
}

export function Findings({ scene }: ViewProps) {
  const { metric, filter } = scene;
  if (!metric.findings.length) return null;
  return (
    <section class="panel findings" aria-label="Findings">
      <h2>{filter.scope || filter.range ? "Findings, whole run" : "Findings"}</h2>
      <ol>
        {metric.findings.map((finding) => (
          <FindingLine key={finding.text} scene={scene} finding={finding} />
        ))}
      </ol>
    </section>
  );
}
