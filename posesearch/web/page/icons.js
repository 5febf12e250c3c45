import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  figure: `${ring(12, 4.5, 2)}M5 7l3 3h8l3-3M12 10v5l-3 6m3-6 3 6`,
  picture: `M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 4${ring(15.5, 9, 0.8)}`,
  film: "M4 5h16v14H4zM8 5v14M16 5v14M4 9.7h4m8 0h4M4 14.3h4m8 0h4",
  camera: `${ring(12, 10, 6.5)}${ring(12, 10, 2.2)}M12 16.5V20m-4 0h8`,
  search: `${ring(11, 11, 6)}M15.5 15.5 20 20`,
  right: "M5 12.5l4.5 4.5L19 7.5",
  wrong: "M6 6l12 12M18 6 6 18",
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M9 6v12M15 6v12",
  back: "M14.5 6l-6 6 6 6",
  on: "M9.5 6l6 6-6 6",
  rewind: "M12 6l-6 6 6 6M18 6l-6 6 6 6",
  forward: "M6 6l6 6-6 6M12 6l6 6-6 6",
  down: "M7 10l5 5 5-5",
  export: "M12 4v11m-4.5-4L12 15.5 16.5 11M5 19.5h14",
  folder: "M3.5 6h6l2 2.5h9V19h-17z",
  add: "M12 5v14M5 12h14",
  remove: "M5 7h14M10 7V4.5h4V7M7 7l.8 12.5h8.4L17 7",
  keys: "M3 7h18v11H3zM7 11h.01M10.3 11h.01M13.7 11h.01M17 11h.01M8 14.5h8",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
