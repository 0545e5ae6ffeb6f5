// Finds the system's Chromium, so that Playwright downloads none.

import { execSync } from "node:child_process";

export const executablePath =
  process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();

export const laptop = { width: 1366, height: 720 };
