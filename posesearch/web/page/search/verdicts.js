// A saved classifier's verdicts. Unlike the marks of any other search, they are stored in the library at once.

import { searchFor } from "../address.js";
import { button } from "../controls.js";
import { notify, showError } from "../dialogs.js";
import { h } from "../dom.js";
import { resource } from "../resource.js";
import { changeLibrary } from "../status.js";
import { beginAction, state } from "../store.js";
import { download } from "./exports.js";

const verdicts = resource("verdicts");

let storing = Promise.resolve();

/** The `{ counts, by_moment, latest }` of the classifier that is searched with, if there is one and they are known. */
export function storedVerdicts() {
  const name = state.address.get("classifier");
  if (!name) return null;
  const { value, previous } = verdicts.get({ name });
  return value ?? (previous?.request.name === name ? previous.value : null);
}

/** Store "right" or "wrong" for a moment, or with null take its verdict back. They are stored in the order given. */
export function storeVerdict(name, moment, verdict) {
  storing = storing.then(() => changeLibrary("mark", { name, moment, verdict })).catch(showError);
}

export const downloadVerdictsButton = () =>
  button("chip", "export", "Download verdicts", () =>
    download("verdicts_table", { name: state.address.get("classifier") }, "the verdicts"),
  );

/** A button that reads a CSV file of verdicts. `nameFor` gets the file, and returns its classifier's name. */
export function uploadVerdictsButton(text, nameFor) {
  async function upload(file) {
    const [name, isLastAction] = [nameFor(file), beginAction()];
    await changeLibrary(`read_verdicts?${new URLSearchParams({ name })}`, file);
    notify(`“${name}” has the verdicts of ${file.name}.`);
    if (isLastAction()) searchFor({ classifier: name });
  }
  const chooser = h("input", {
    type: "file",
    accept: ".csv,.tsv,.txt",
    "aria-label": "Table of verdicts",
    hidden: true,
    onchange() {
      if (chooser.files.length) upload(chooser.files[0]).catch(showError);
      chooser.value = "";
    },
  });
  return h(
    "span",
    {},
    button("chip", "add", text, () => chooser.click()),
    chooser,
  );
}
