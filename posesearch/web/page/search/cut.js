// The options of a cut, and its preview: the film that "Supercut" would save, made small.

import { request } from "../api.js";
import { button, loadingState, toggle } from "../controls.js";
import { fill, h } from "../dom.js";
import { resource } from "../resource.js";
import { state, update, whenChanged } from "../store.js";
import { remarkList, remarksOf } from "./remarks.js";

const HOLDS = [0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5];

const setCut = (changes) => update({ cut: { ...state.cut, ...changes } });

/** Make the panel for the hits in an export's `fields`. Call its `release` when it leaves the page. */
export function cutPanel(fields) {
  let isPreviewing = false;
  const align = toggle("Match cut", (isOn) => setCut({ align: isOn }));
  align.title = "Move, scale and flip each clip, so that the body stays in one place";
  const hold = h(
    "select.chip",
    { "aria-label": "Length of each clip", onchange: () => setCut({ hold: Number(hold.value) || null }) },
    h("option", { value: "" }, "Each as long as its hit"),
    HOLDS.map((seconds) => h("option", { value: seconds }, `Each for ${seconds} s`)),
  );
  const previewButton = button("chip", "play", "Preview", () => {
    isPreviewing = !isPreviewing;
    previews.retry();
  });
  const video = h("video", {
    controls: true,
    autoplay: true,
    loop: true,
    "aria-label": "Preview of the cut",
  });
  const preview = h(".cut-preview");

  const previews = resource(async (cut) => {
    const response = await request("export", { ...fields, ...cut, suffix: ".mp4", preview: true });
    return { film: await response.blob(), remarks: remarksOf(response) };
  });

  function release() {
    URL.revokeObjectURL(video.src);
    video.removeAttribute("src");
    video.load();
  }

  const drawPreview = whenChanged((value, error, isLoading) => {
    release();
    if (value) video.src = URL.createObjectURL(value.film);
    fill(
      preview,
      isLoading && loadingState("Cutting…"),
      error && h("p.hint.failure", {}, error.message),
      value && [video, remarkList(value.remarks)],
    );
  });

  function draw() {
    align.on = state.cut.align;
    hold.value = state.cut.hold ?? "";
    hold.classList.toggle("set", Boolean(state.cut.hold));
    previewButton.ariaPressed = isPreviewing;
    const { value, error, isLoading } = isPreviewing ? previews.get(state.cut) : {};
    drawPreview(value, error, isLoading);
  }

  return { element: h(".cut-options", {}, h(".chips", {}, align, hold, previewButton), preview), draw, release };
}
