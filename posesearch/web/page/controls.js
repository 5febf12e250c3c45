// Small controls that several views use.

import { h } from "./dom.js";
import { icon } from "./icons.js";

export const button = (kind, iconName, text, onclick) =>
  h(`button.${kind}`, { type: "button", onclick }, iconName && icon(iconName), h("span", {}, text));

export const iconButton = (iconName, label, onclick, attributes = {}) =>
  h(
    "button.round",
    { type: "button", title: label, "aria-label": label, onclick, ...attributes },
    icon(iconName),
  );

/** Buttons of which one is pressed. `options` maps each value to its content; set `.value` to show one. */
export function segments(label, options, onchoose) {
  const buttons = Object.entries(options).map(([value, content]) =>
    h("button", { type: "button", value, onclick: () => onchoose(value) }, content),
  );
  return Object.defineProperty(h(".segments", { role: "group", "aria-label": label }, buttons), "value", {
    set: (value) => buttons.forEach((each) => (each.ariaPressed = each.value === value)),
  });
}

/** A chip that is on or off, as its `.on` says. */
export function toggle(text, onchange) {
  const box = h("input", { type: "checkbox", onchange: () => onchange(box.checked) });
  return Object.defineProperty(h("label.chip", {}, box, text), "on", {
    get: () => box.checked,
    set: (on) => (box.checked = on),
  });
}

/** A message in place of a list that is empty or has failed, with buttons. */
export const emptyState = (title, text, ...actions) =>
  h(".state", {}, h("h2", {}, title), text && h("p", {}, text), h(".chips", {}, actions));

export const loadingState = (text) => h(".state", { role: "status" }, h(".spinner"), h("p", {}, text));
