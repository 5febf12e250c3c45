// The dialog that lists the keyboard shortcuts.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";

const KEYS = {
  "On a result": {
    "← ↑ → ↓": "Go to another",
    Enter: "Play it",
    M: "More like this",
    Y: "Mark it right",
    N: "Mark it wrong",
    X: "Tick it for export",
    E: "Export",
    S: "Hide or show the stickmen",
  },
  "In the player": {
    Space: "Pause or play",
    "← →": "Previous or next result",
    "M Y N S": "As on a result",
    Esc: "Close",
  },
  "In an audit": { "Y N U": "Answer yes, no or unsure", "←": "Back to the frame before" },
  "On a joint of the figure": { "← ↑ → ↓": "Move it", Delete: "Leave its limb out, or put it back" },
};

export function showKeys() {
  const row = ([keys, action]) => [
    h(
      "dt",
      {},
      keys.split(" ").map((key) => h("kbd", {}, key)),
    ),
    h("dd", {}, action),
  ];
  const groups = Object.entries(KEYS).map(([place, keys]) => [
    h("h3", {}, place),
    h("dl.keys", {}, Object.entries(keys).map(row)),
  ]);
  dialog("small", "Keyboard", h(".scrolling", {}, groups));
}
