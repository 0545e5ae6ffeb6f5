// The faults and allocation sites of tests/programs/views/blocks.c.

import { expect, type Page } from "@playwright/test";
import { expectText, rows, showTab, test } from "./page";

function frames(page: Page, label: string) {
  return page.getByRole("region", { name: label }).getByRole("listitem");
}

test("a checked run opens on its faults, each with its stacks", async ({ page, open }) => {
  await open("check.strata");
  await expectText(rows(page, "Faults"), [
    "1 A read of 8 bytes just past the end of a block of 24 bytes blocks.c:18 in peek",
    "2 A write of 8 bytes at the start of a freed block of 24 bytes blocks.c:32 in main",
  ]);
  await expect(frames(page, "Read in")).toHaveText([/^peekblocks.c:18/, /^mainblocks.c:30/]);
  await expect(frames(page, "Freed in")).toHaveCount(0);

  await page.keyboard.press("ArrowDown");
  await page.reload();
  await expectText(frames(page, "Written in"), [
    "main blocks.c:32 doomed->used = 2; // <b>too late</b>",
  ]);
  await expect(frames(page, "Freed in")).toHaveText([/^dropblocks.c:16/, /^mainblocks.c:31/]);
  await expectText(frames(page, "Allocated in"), [
    "make blocks.c:11 struct pair* pair = malloc(sizeof *pair);",
    "main blocks.c:29 struct pair* doomed = make();",
  ]);

  await page.getByRole("button", { name: /^A read of 8 bytes/ }).click();
  await expect(frames(page, "Read in")).toHaveCount(2);
  await page.getByRole("searchbox").fill("/^drop$/");
  await expect(rows(page, "Faults")).toHaveText([/^2A write/]);
  await rows(page, "Faults").dblclick();
  await expect(rows(page, "Source lines").and(page.locator("[aria-selected=true]"))).toContainText(
    "too late",
  );
});

test("a run that counted accesses opens on the use of each byte", async ({ page, open }) => {
  await open("access.strata");
  await expectText(rows(page, "Allocations").filter({ hasText: "make" }), [
    "24 B 2.34 KiB 100 100% 800 B 1.56 KiB make blocks.c:11 struct pair* pair = malloc(sizeof *pair);",
  ]);
  await expectText(page.getByLabel("Use by offset").locator("p"), [
    "Bytes Reads Writes",
    "0-7 100 100",
    "8-15 100 never read",
    "16-23 never touched",
  ]);
  await expectText(page.getByLabel("Bytes by caller").locator("p"), ["blocks.c:23 main 2.34 KiB"]);
  await page.getByRole("searchbox").fill("nowhere");
  await expect(rows(page, "Allocations")).toHaveCount(0);
  await showTab(page, "Flame graph");
  await expect(page.getByLabel("Memory over time")).toContainText("peak 24 B");
});
