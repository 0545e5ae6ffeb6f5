// measure PAGE SPEEDSCOPE_DATA SECONDS: prints, as JSON, how long each viewer takes to paint and to
// zoom, or null for one that takes more than SECONDS.

import { chromium, errors, type Page } from "@playwright/test";
import { executablePath, laptop } from "../tests/browser";

const [pageFile, speedscopeData, patience] = process.argv.slice(2);
const zooms = 6;

interface Viewer {
  /** Returns the page's clock at the moment when it was given the profile. */
  open(page: Page): Promise<number>;
  /** True in the browser once the profile is on the canvas. */
  ready: string;
  prepare(page: Page): Promise<void>;
  /** The event that `zoom` ends with. */
  event: string;
  zoom(page: Page, step: number): Promise<void>;
}

const viewers: Record<string, Viewer> = {
  strata: {
    open: (page) => page.goto(`file://${pageFile}`).then(() => 0),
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
    // Its left-heavy view is the one that merges stacks as a flame graph does.
    async open(page) {
      await page.goto(
        `file://${process.cwd()}/node_modules/speedscope/dist/release/index.html#view=left-heavy`,
      );
      const start = await page.evaluate(() => performance.now());
      await page.setInputFiles("#file", speedscopeData);
      return start;
    },
    ready: "document.title.startsWith('large') && document.querySelectorAll('canvas').length > 1",
    async prepare(page) {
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

async function measure(viewer: Viewer): Promise<{ paint: number; zooms: number[] } | null> {
  const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
  try {
    const page = await browser.newPage({ viewport: laptop });
    page.setDefaultTimeout(Number(patience) * 1000);
    const start = await viewer.open(page);
    await page.waitForFunction(viewer.ready);
    const paint = (await untilPainted(page)) - start;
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
  } catch (error) {
    if (error instanceof errors.TimeoutError) return null;
    throw error;
  } finally {
    await browser.close();
  }
}

const results: Record<string, unknown> = {};
for (const [name, viewer] of Object.entries(viewers)) results[name] = await measure(viewer);
console.log(JSON.stringify(results));
