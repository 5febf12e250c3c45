// Choosing a folder or a film to add. A browser tells no page where a file lies, so the server lists them.

import { call, latest } from "../api.js";
import { button } from "../controls.js";
import { dialog } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { counted } from "../words.js";

let lastPath = "";

/** The chosen path, or null. */
export const pickFolder = () =>
  new Promise((resolve) => {
    const [places, trail, entries, contents] = [
      h("nav.places"),
      h("nav.trail"),
      h(".entries.scrolling"),
      h("p.hint", { role: "status" }),
    ];
    const typed = h("input.filter", {
      "aria-label": "Path of a folder",
      placeholder: "Or paste a folder’s path",
      onchange: () => visit(typed.value),
    });
    const finish = (path) => (resolve(path), element.close());
    const add = button("primary", "add", "Add this folder", async () => {
      if (typed.value && !(await open(typed.value))) return;
      finish(lastPath);
    });
    const link =
      (picture) =>
      ({ name, path }) =>
        button("entry", picture, name, () => visit(path));

    async function open(path) {
      try {
        const folder = await call("folder", { path });
        const hadFocus = [places, trail, entries].some((each) => each.contains(document.activeElement));
        [lastPath, typed.value] = [folder.path, ""];
        const videos = folder.videos.map(({ name, path }) => {
          const entry = button("entry", "film", name, () => finish(path));
          entry.append(h("small", {}, "Add only this"));
          return entry;
        });
        fill(places, folder.places.map(link("folder")));
        fill(trail, folder.trail.map(link(null)));
        fill(entries, folder.folders.map(link("folder")), videos).scrollTop = 0;
        const counts = Object.entries({
          film: videos.length,
          picture: folder.pictures,
          folder: folder.folders.length,
        });
        const inside = counts.filter(([, count]) => count).map(([thing, count]) => counted(count, thing));
        const note = folder.folders.length ? " Folders inside are added too." : "";
        fill(contents, `${inside.join(", ") || "No films or pictures here"}.${note}`).classList.remove(
          "failure",
        );
        if (hadFocus) (entries.firstChild ?? add).focus();
        return true;
      } catch (error) {
        fill(contents, error.message).classList.add("failure");
        return false;
      }
    }

    const visit = latest(open);
    const browser = h(".browser", {}, places, h("div", {}, trail, entries));
    const element = dialog(
      "medium",
      "Add films and pictures",
      browser,
      typed,
      h("footer", {}, contents, add),
    );
    element.addEventListener("close", () => resolve(null));
    open(lastPath).then((isThere) => isThere || open(""));
  });
