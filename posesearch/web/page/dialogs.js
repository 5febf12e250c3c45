// Dialogs, and the notices at the foot of the window.

import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";

/** Open a modal dialog. It leaves the document when it is closed, which Back does too. */
export function dialog(kind, title, ...content) {
  const element = h(
    `dialog.${kind}`,
    {
      "aria-label": title.textContent ?? title,
      onclose: () => element.remove(),
      onmousedown: (event) => event.target === element && element.close(),
    },
    h(
      ".sheet",
      {},
      h(
        "header",
        {},
        h("h2", {}, title),
        iconButton("wrong", "Close", () => element.close()),
      ),
      content,
    ),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Ask before something is lost. Resolves to whether the user chose the button that says `verb`. */
export function confirm(title, text, verb) {
  return new Promise((resolve) => {
    const actions = [
      button("quiet", null, "Cancel", () => element.close()),
      button("primary", null, verb, () => element.close("yes")),
    ];
    const element = dialog("small", title, h("p", {}, text), h("footer", {}, actions));
    element.addEventListener("close", () => resolve(element.returnValue === "yes"));
  });
}

const notices = document.body.appendChild(h(".notices", { popover: "manual", "aria-live": "polite" }));

/** Show a line above everything, for some seconds or until it is removed. */
export function notify(content, { kind = "plain", seconds = 5 } = {}) {
  const notice = notices.appendChild(h(`.notice.${kind}`, {}, content));
  notices.togglePopover(false);
  notices.showPopover();
  if (seconds) setTimeout(() => notice.remove(), seconds * 1000);
  return notice;
}

export const showError = (error) => notify(error.message, { kind: "failure", seconds: 9 });

// After Back, neither a dialog nor the focus may stay: a key would act on a search that it was not meant for.
addEventListener("popstate", () => {
  for (const each of document.querySelectorAll("dialog")) each.close();
  document.activeElement?.blur();
});
