// The tables of OpenMP regions, and of the waiting within them.

import { Sheets } from "../parts/sheet";
import type { ViewProps } from "../scene";

export function RegionsView({ scene }: ViewProps) {
  return <Sheets scene={scene} sheets={scene.profile.regions} />;
}
