// measure PAGE SPEEDSCOPE_DATA: prints, as JSON, how long each viewer takes to paint and to zoom.

import { chromium, type Page } from "@playwright/test";
import { executablePath, laptop } from "../tests/browser";

const [pageFile, speedscopeData] = process.argv.slice(2);
const zooms = 8;

interface Viewer {
  address: string;
  /** True in the browser once the profile is on the canvas. */
  ready: string;
  prepare(page: Page): Promise<void>;
  /** The event that `zoom` ends with. */
  event: string;
  zoom(page: Page, step: number): Promise<void>;
}

const viewers: Record<string, Viewer> = {
  strata: {
    address: `file://${pageFile}`,
    ready: "document.querySelector('.flame canvas')?.clientHeight > 0",
    prepare: async () => {},
    event: "click",
    // In to a wide frame and out again, which repaints the whole graph.
    async zoom(page, step) {
      const box = await page.locator(".flame").boundingBox();
      await page.locator(".flame").evaluate((flame) => flame.scrollTo(0, 0));
      await page.waitForTimeout(50);
      if (box) await page.mouse.click(box.x + 40, box.y + 10 + (step % 2 ? 0 : 40 + 10 * step));
    },
  },
  speedscope: {
    address: `file://${process.cwd()}/node_modules/speedscope/dist/release/index.html#localProfilePath=${speedscopeData}`,
    ready: "document.title.startsWith('large') && document.querySelectorAll('canvas').length > 1",
    // Its left-heavy view is the one that merges stacks as a flame graph does.
    async prepare(page) {
      await page.keyboard.press("2");
      await page.mouse.move(200, 400);
      await page.keyboard.down("Control");
    },
    event: "wheel",
    zoom: (page, step) => page.mouse.wheel(0, step % 2 ? 50 : -50),
  },
};

/** Milliseconds from the next `event`, or else from the page's start, to the end of a frame. */
function untilPainted(page: Page, event?: string): Promise<number> {
  return page.evaluate(async (event) => {
    const start = event
      ? await new Promise<number>((done) =>
          addEventListener(event, ({ timeStamp }) => done(timeStamp), {
            capture: true,
            once: true,
          }),
        )
      : 0;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  }, event);
}

async function measure(viewer: Viewer): Promise<{ paint: number; zooms: number[] }> {
  const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
  try {
    const page = await browser.newPage({ viewport: laptop });
    page.setDefaultTimeout(300_000);
    await page.goto(viewer.address);
    await page.waitForFunction(viewer.ready);
    const paint = await untilPainted(page);
    await viewer.prepare(page);
    const times = [];
    for (let step = 0; step < zooms; step++) {
      const before = await page.screenshot();
      await page.waitForTimeout(200);
      const painted = untilPainted(page, viewer.event);
      await page.waitForTimeout(50);
      await viewer.zoom(page, step);
      times.push(await painted);
      if (before.equals(await page.screenshot())) throw new Error("a zoom changed nothing");
    }
    return { paint, zooms: times };
  } finally {
    await browser.close();
  }
}

const results: Record<string, unknown> = {};
for (const [name, viewer] of Object.entries(viewers)) results[name] = await measure(viewer);
console.log(JSON.stringify(results));
