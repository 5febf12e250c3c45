// The Picture tab: searching for somebody in a picture that is dropped, pasted or chosen.
//
// `state.picture` is `{ isLoading }`, `{ error }`, or the server's `{ width, height, image, people }`.

import { navigate, searchFor } from "../address.js";
import { call } from "../api.js";
import { button, loadingState } from "../controls.js";
import { showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { addFolder } from "../library/folders.js";
import { packPose } from "../skeleton.js";
import { beginAction, state, update } from "../store.js";
import { choosingHint, peoplePicker, placeholder } from "./people.js";

const MAX_MEGABYTES = 64; // the server takes no more

/** With nobody, the address says that there is no query, so that no earlier results stay on the screen. */
function search(people, { width, height }) {
  const poses = people.map(({ points }) => points);
  searchFor(
    { points: poses.map(packPose), from: "picture", frame: poses.length && [width, height] },
    { poses },
  );
}

async function readPicture(file) {
  if (file.type.startsWith("video/") || file.size > MAX_MEGABYTES << 20) {
    const advice = "To search with a film, add it to the library.";
    return showError(new Error(`The page takes a picture of up to ${MAX_MEGABYTES} MB. ${advice}`));
  }
  if (!state.status.files) return showError(new Error("The library is empty. Add a folder first."));
  if (state.address.has("view")) navigate({ view: null });
  const [isLastAction, loading] = [beginAction(), { isLoading: true }];
  update({ input: "picture", picture: loading, pairing: null, player: null });
  const picture = await file
    .arrayBuffer()
    .catch(() => Promise.reject(new Error(`${file.name} cannot be read. Choose a picture.`)))
    .then((content) => call("picture", content))
    .catch((error) => ({ error }));
  if (state.picture !== loading) return;
  update({ picture });
  if (isLastAction()) search(picture.prominent ? [picture.people[picture.prominent - 1]] : [], picture);
}

/** A picture may be dropped or pasted anywhere on the page. */
function acceptDropAndPaste() {
  addEventListener("paste", (event) => {
    const [file] = event.clipboardData.files;
    if (!file) return;
    event.preventDefault();
    readPicture(file);
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const { files, items } = event.dataTransfer;
    if (items[0]?.webkitGetAsEntry()?.isDirectory)
      addFolder(
        `A browser does not tell where a dropped folder lies. Find “${files[0].name}” here to add it.`,
      );
    else if (files.length) readPicture(files[0]);
    else showError(new Error("That is a link, not a picture. Copy the picture and paste it here."));
  });
}

export function pictureInput() {
  const chooser = h("input", {
    type: "file",
    accept: "image/*,.heic,.heif",
    hidden: true,
    onchange() {
      if (chooser.files.length) readPicture(chooser.files[0]);
      chooser.value = "";
    },
  });
  const browse = () => chooser.click();
  const picker = peoplePicker(search, (person) => person.number);
  const privacy = "or click to choose one. It stays on this computer.";
  const dropZone = placeholder("picture", "Drop or paste a picture", privacy, browse);
  const spinner = h(".stage.blank", {}, loadingState("Looking for people…"));
  const [hint, failure] = [h("p.hint", { role: "status" }), h("p.hint.failure", { role: "alert" })];
  const controls = h(".chips", {}, picker.pairToggle, button("chip", "picture", "Another picture", browse));
  const body = h("div");
  acceptDropAndPaste();

  function draw() {
    const { picture } = state;
    if (picture?.isLoading) return fill(body, spinner);
    if (!picture?.people) return fill(body, dropZone, picture?.error && fill(failure, picture.error.message));
    const searched = state.address
      .getAll("points")
      .flatMap((packed) => picture.people.find(({ points }) => packPose(points) === packed) ?? []);
    fill(hint, choosingHint(picture.people.length, picker.draw(picture, searched)));
    picker.pairToggle.hidden = picture.people.length < 2 && !state.pairing;
    fill(body, picker.element, hint, controls);
  }

  return { label: "Picture", element: h("div", {}, body, chooser), draw };
}
