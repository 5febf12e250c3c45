// Adding a folder or a file. A browser tells no page where a file lies, so the server lists the folders.

import { navigate } from "../address.js";
import { call } from "../api.js";
import { button } from "../controls.js";
import { dialog, showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { changeLibrary } from "../status.js";
import { state } from "../store.js";

let lastFolder = "";

/** Let the user choose a folder or a file, and start indexing it. `explanation` heads the dialog. */
export async function addFolder(explanation = "") {
  const path = await pickPath(explanation);
  if (!path) return;
  // The welcome page is the library view without the address saying so. It is to stay when the first film arrives.
  if (!state.status.files) navigate({ view: "library" }, { replace: true });
  changeLibrary("add", { path, estimator: state.status.files ? null : state.estimator?.name }).catch(
    showError,
  );
}

/** Index the rest of a film whose indexing was stopped. */
export const continueIndexing = (film) => changeLibrary("add", { path: film.path }).catch(showError);

function contentsText({ file, video_count, picture_count, folders }) {
  if (file) return `Only ${file.name} will be added.`;
  const counts = Object.entries({ film: video_count, picture: picture_count, folder: folders.length });
  const inside = counts.filter(([, count]) => count).map(([thing, count]) => plural(count, thing));
  return `${inside.join(", ") || "No films or pictures here"}.${folders.length ? " Folders inside are added too." : ""}`;
}

/** Resolves to the chosen path, or to null. */
const pickPath = (explanation) =>
  new Promise((resolve) => {
    let listing = null; // of the folder on the screen; its `file` is set if a file's path was typed
    let lastOpened = null; // the promise of the last request, which alone may be drawn
    const [shortcuts, breadcrumbs] = [h("nav.shortcuts"), h("nav.breadcrumbs")];
    const [entries, contents] = [h(".entries.scrolling"), h("p.hint", { role: "status" })];
    const field = h("input.filter", {
      "aria-label": "Path of a folder",
      placeholder: "Or paste the path of a folder or a file",
      onchange: () => open(field.value),
    });
    const add = button("primary", "add", "Add this folder", async () => {
      const chosen = await (field.value ? open(field.value) : lastOpened);
      if (chosen) finish(chosen.file?.path ?? chosen.path);
    });

    function finish(path) {
      resolve(path);
      element.close();
    }

    /** Show a path's folder. Resolves to its listing, or to null if there is none. */
    function open(path) {
      const [typed, opened] = [field.value, call("folder", { path })];
      const mine = (lastOpened = opened.then(
        (found) => {
          if (lastOpened !== mine) return found;
          if (field.value === typed) field.value = "";
          draw(found);
          return found;
        },
        (error) => {
          if (lastOpened !== mine) return null;
          fill(contents, error.message).classList.add("failure");
          lastOpened = listing;
          return null;
        },
      ));
      return mine;
    }

    function folderButton(iconName, { name, path }) {
      return button("entry", iconName, name, () => open(path));
    }

    function videoButton({ name, path }) {
      const entry = button("entry", "film", name, () => finish(path));
      entry.append(h("small", {}, "Add only this"));
      return entry;
    }

    function draw(found) {
      const hadFocus = browser.contains(document.activeElement);
      [listing, lastFolder] = [found, found.path];
      fill(
        shortcuts,
        found.shortcuts.map((each) => folderButton("folder", each)),
      );
      fill(
        breadcrumbs,
        found.breadcrumbs.map((each) => folderButton(null, each)),
      );
      const folders = found.folders.map((each) => folderButton("folder", each));
      fill(
        entries,
        found.file ? videoButton(found.file) : [folders, found.videos.map(videoButton)],
      ).scrollTop = 0;
      fill(contents, contentsText(found)).classList.remove("failure");
      fill(add.lastChild, found.file ? "Add this file" : "Add this folder");
      if (hadFocus) (entries.firstChild ?? add).focus();
    }

    const browser = h(".browser", {}, shortcuts, h("div", {}, breadcrumbs, entries));
    const footer = h("footer", {}, contents, add);
    const element = dialog(
      "medium",
      "Add films and pictures",
      explanation && h("p", {}, explanation),
      browser,
      field,
      footer,
    );
    element.addEventListener("close", () => resolve(null));
    open(lastFolder).then((found) => found || listing || open(""));
  });
