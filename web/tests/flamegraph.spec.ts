// The SVG that `strata export --format flamegraph` writes.

import { writeFileSync } from "node:fs";
import { expect, type Page, test } from "@playwright/test";
import { strata } from "./page";

const stacks = "main;load;parse 40\nmain;solve;step 50\nmain;solve;walk;walk 10\n";

function frame(page: Page, name: string) {
  return page.locator(`g[data-name="${name}"] rect`).first();
}

async function share(page: Page, name: string): Promise<number> {
  const width = async (of: string) => Number(await frame(page, of).getAttribute("width"));
  return (await width(name)) / (await width("all"));
}

test("the flame graph SVG zooms, searches and resets", async ({ page }) => {
  const file = `${process.env.STRATA_PROFILES}/flame`;
  writeFileSync(`${file}.folded`, stacks);
  strata("export", `${file}.folded`, "--format", "flamegraph", "-o", `${file}.svg`);
  await page.goto(`file://${file}.svg`);

  await frame(page, "solve").click();
  await expect(page.locator("#details")).toContainText("solve: 60 (60.0%)");
  await expect(frame(page, "parse")).toBeHidden();
  expect(await share(page, "step")).toBeCloseTo(5 / 6);
  await page.locator("#reset").click();
  expect(await share(page, "step")).toBeCloseTo(0.5);

  await page.keyboard.press("/");
  await page.keyboard.type("walk|pars");
  await expect(page.locator(".match")).toHaveCount(3);
  await expect(page.locator("#matched")).toHaveText("Matched 50.0%");
  await page.keyboard.press("Escape");
  await expect(page.locator(".match")).toHaveCount(0);
});
