// A box that follows the pointer, on the side where there is room.

import type { ComponentChildren } from "preact";

export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const place = {
    ...(x < innerWidth / 2 ? { left: x + 14 } : { right: innerWidth - x + 14 }),
    ...(y < innerHeight - 150 ? { top: y + 16 } : { bottom: innerHeight - y + 16 }),
  };
  return (
    <div role="tooltip" style={place}>
      {children}
    </div>
  );
}
