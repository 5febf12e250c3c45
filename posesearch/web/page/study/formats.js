// Asking in which format to export.

import { dialog } from "../dialogs.js";
import { h } from "../dom.js";

/** Resolve to the suffix of one of some [suffix, name, purpose], or to "" if the dialog is closed. */
export function chooseFormat(title, formats) {
  const offer = ([suffix, name, purpose]) =>
    h(
      "button.format",
      { type: "button", onclick: () => element.close(suffix) },
      h("span.suffix", {}, suffix),
      h("strong", {}, name),
      h("span", {}, purpose),
    );
  const element = dialog("small", title, h(".scrolling", {}, formats.map(offer)));
  element.querySelector(".format").focus();
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.returnValue)));
}
