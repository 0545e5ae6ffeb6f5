// Zoom and search for the flame graph that `strata export --format flamegraph` writes.

const margin = 10;
const letterWidth = 6.7;
/** Positions are written with nine decimals. */
const rounding = 2e-9;

interface Frame {
  group: SVGGElement;
  left: number;
  share: number;
  depth: number;
  name: string;
  fullName: string;
  figures: string;
}

function element<T extends Element>(selector: string, within: ParentNode = document): T {
  return within.querySelector(selector) as T;
}

function readFrame(group: SVGGElement): Frame {
  const [fullName, figures] = (element("title", group).textContent ?? "").split("\n");
  const { left, share, depth, name = "" } = group.dataset;
  return {
    group,
    left: Number(left),
    share: Number(share),
    depth: Number(depth),
    name,
    fullName,
    figures,
  };
}

/** Callers come before their callees. */
const frames = [...document.querySelectorAll<SVGGElement>("#frames > g")].map(readFrame);
const search = element<HTMLInputElement>("#search");
let zoomed = frames[0];

function covers(outer: Frame, inner: Frame): boolean {
  return (
    outer.depth <= inner.depth &&
    inner.left >= outer.left - rounding &&
    inner.left + inner.share <= outer.left + outer.share + rounding
  );
}

function label(name: string, width: number): string {
  const letters = Math.floor((width - 6) / letterWidth);
  if (name.length <= letters) return name;
  return letters < 3 ? "" : `${[...name].slice(0, letters - 1).join("")}…`;
}

function place(frame: Frame, left: number, width: number): void {
  const rect = element("rect", frame.group);
  rect.setAttribute("x", `${margin + left}`);
  rect.setAttribute("width", `${width}`);
  const text = element("text", frame.group);
  text.setAttribute("x", `${margin + left + 3}`);
  text.textContent = label(frame.name, width);
}

function layOut(): void {
  const page = document.documentElement.getBoundingClientRect().width;
  const room = page - 2 * margin;
  const scale = room / zoomed.share;
  for (const frame of frames) {
    const within = covers(zoomed, frame);
    const above = !within && covers(frame, zoomed);
    frame.group.classList.toggle("above", above);
    frame.group.classList.toggle("hidden", !within && !above);
    if (within) place(frame, (frame.left - zoomed.left) * scale, frame.share * scale);
    else if (above) place(frame, 0, room);
  }
  element("#controls").setAttribute("transform", `translate(${page})`);
  element("#reset").classList.toggle("hidden", zoomed === frames[0]);
}

function zoom(frame: Frame): void {
  zoomed = frame;
  layOut();
}

/** Text that is no regular expression, such as `operator[`, is looked for as it is. */
function matcher(text: string): (name: string) => boolean {
  try {
    const pattern = new RegExp(text, "i");
    return (name) => name.includes(text) || pattern.test(name);
  } catch {
    return (name) => name.includes(text);
  }
}

function highlight(): void {
  const matches = matcher(search.value);
  let outermost: Frame | undefined;
  let share = 0;
  for (const frame of frames) {
    const found =
      search.value !== "" && frame.depth > 0 && (matches(frame.fullName) || matches(frame.name));
    frame.group.classList.toggle("match", found);
    if (found && !(outermost && covers(outermost, frame))) {
      outermost = frame;
      share += frame.share;
    }
  }
  element("#matched").textContent = search.value ? `Matched ${(100 * share).toFixed(1)}%` : "";
}

function describe(frame?: Frame): void {
  element("#details").textContent = frame
    ? `${frame.name}: ${frame.figures}`
    : "Click a frame to zoom in; press / to search and Esc to reset.";
}

function onKey(event: KeyboardEvent): void {
  if (event.key === "Escape") {
    search.value = "";
    highlight();
    zoom(frames[0]);
  } else if (
    event.target !== search &&
    (event.key === "/" || (event.ctrlKey && event.key === "f"))
  ) {
    event.preventDefault();
    search.focus();
  }
}

for (const frame of frames) {
  frame.group.addEventListener("click", () => zoom(frame));
  frame.group.addEventListener("mouseenter", () => describe(frame));
  frame.group.addEventListener("mouseleave", () => describe());
}
element("#reset").addEventListener("click", () => zoom(frames[0]));
search.addEventListener("input", highlight);
window.addEventListener("keydown", onKey);
window.addEventListener("resize", layOut);
document.documentElement.setAttribute("width", "100%");
element("#controls").classList.remove("hidden");
describe();
layOut();
