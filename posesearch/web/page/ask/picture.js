// Asking with a picture that is dropped, pasted or chosen.

import { address, ask, go } from "../address.js";
import { call, latest } from "../api.js";
import { button, waiting } from "../controls.js";
import { complain } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { packed } from "../skeleton.js";
import { status } from "../status.js";
import { invitation, peopleStage } from "./stage.js";

const MOST_MEGABYTES = 64; // the server takes no more

/** `reveal` brings this way into view, since a picture may be dropped anywhere. */
export function pictureWay(reveal) {
  let asked = null;
  const stage = peopleStage((people) => {
    asked = people.map(({ points }) => packed(points));
    ask({ points: asked });
  });
  const chooser = h("input", { type: "file", accept: "image/*,.heic,.heif", hidden: true });
  const zone = invitation(
    "picture",
    "Drop or paste a picture",
    "or click to choose one. It stays on this computer.",
    () => chooser.click(),
  );
  const body = h("div", {}, zone);

  const read = latest(async (file) => {
    if (file.type.startsWith("video/") || file.size > MOST_MEGABYTES << 20) {
      const advice = "To search with a film, add it to the library.";
      return complain(new Error(`The page takes a picture of up to ${MOST_MEGABYTES} MB. ${advice}`));
    }
    if (!status.files) return complain(new Error("The library is empty. Add a folder first."));
    if (address.has("view")) go({ view: null });
    reveal();
    fill(body, h(".stage.blank", {}, waiting("Looking for people…")));
    try {
      const found = await call("picture", file);
      const another = button("chip", "picture", "Another picture", () => chooser.click());
      fill(
        body,
        stage.element,
        stage.hint,
        h(".chips", {}, found.people.length > 1 && stage.pairing, another),
      );
      const first = found.prominent ? [found.prominent] : [];
      stage.pairing.on = false;
      stage.show(found, found.image, found.people, first);
      stage.choose(first);
    } catch (error) {
      fill(body, zone, h("p.hint.failure", { role: "alert" }, error.message));
    }
  });

  function take(event, { files }) {
    if (!files.length) return;
    event.preventDefault();
    read(files[0]);
  }

  chooser.addEventListener("change", (event) => (take(event, chooser), (chooser.value = "")));
  addEventListener("paste", (event) => take(event, event.clipboardData));
  addEventListener("dragover", (event) => (event.preventDefault(), document.body.classList.add("dropping")));
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    if (event.dataTransfer.files.length) take(event, event.dataTransfer);
    else complain(new Error("That is a link, not a picture. Copy the picture and paste it here."));
  });
  return {
    element: h("div", {}, body, chooser),
    owns: () => String(address.getAll("points")) === String(asked),
  };
}
