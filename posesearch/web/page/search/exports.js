// Exporting hits: the menu of formats, and the download.

import { request } from "../api.js";
import { iconButton } from "../controls.js";
import { dialog, notify, showError } from "../dialogs.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { state, subscribe } from "../store.js";
import { cutPanel } from "./cut.js";
import { remarkList, remarksOf } from "./remarks.js";
import { showsStickmen } from "./stickmen.js";

// These can be aligned and held.
const CUTS = [
  [".mp4", "Supercut", "The hits as one film, with sound"],
  ["", "Clips", "One film for each hit"],
  [".fcpxml", "Final Cut and Resolve", "A timeline, with the alignment"],
  [".xml", "Premiere", "A timeline, with the alignment"],
  [".otio", "OpenTimelineIO", "A timeline for other programs and scripts"],
  [".edl", "Edit list", "CMX 3600, which most editors read"],
];
const LISTS = [
  [".html", "Gallery", "One web page that records the search"],
  [".png", "Contact sheet", "One picture of every hit"],
  [".eaf", "ELAN", "A tier of annotations, with linked media"],
  [".csv", "Spreadsheet", "Films, times and scores"],
  [".json", "JSON", "The same, for programs"],
];

/** Say that a file was saved. If the export has remarks, the notice stays until it is closed. */
function announce(name, remarks) {
  const text = `${name} is among your downloads.`;
  if (!remarks.length) return notify(text);
  const content = [
    h("div", {}, text, remarkList(remarks)),
    iconButton("wrong", "Dismiss", () => notice.remove()),
  ];
  const notice = notify(content, { kind: "with-remarks", seconds: 0 });
}

/** Save the file that a server call returns. `what` names it in the notice that shows meanwhile. */
export async function download(call, fields, what) {
  const notice = notify([h(".spinner"), `Exporting ${what}…`], { seconds: 0 });
  try {
    const response = await request(call, fields);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").match(/([^"']+)"?$/)[1]);
    const link = h("a", { href: URL.createObjectURL(await response.blob()), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    announce(name, remarksOf(response));
  } catch (error) {
    showError(error);
  }
  notice.remove();
}

/** Open the dialog in which some hits of the search at an address are previewed as a cut, and exported. */
export function offerExports(hits, address) {
  const what = plural(hits.length, "moment");
  const fields = { address, hits: hits.map(({ film, people, ...rest }) => rest) };
  const cut = cutPanel(fields);

  function offers(formats, options) {
    function save(suffix) {
      element.close();
      download("export", { ...fields, suffix, ...options() }, what);
    }
    const offer = ([suffix, name, purpose]) =>
      h(
        "button.format",
        { type: "button", onclick: () => save(suffix) },
        h("span.suffix", {}, suffix || ".zip"),
        h("strong", {}, name),
        h("span", {}, purpose),
      );
    return h(".formats", {}, formats.map(offer));
  }

  // The remarks on the last export would be taken for this one's.
  document.querySelector(".notice.with-remarks")?.remove();
  const content = h(
    ".exports.scrolling",
    {},
    h(
      "section",
      {},
      h("h3", {}, "As a cut"),
      cut.element,
      offers(CUTS, () => state.cut),
    ),
    h(
      "section",
      {},
      h("h3", {}, "As a list"),
      offers(LISTS, () => ({ stickmen: showsStickmen() })),
    ),
  );
  const element = dialog("medium", `Export ${what}`, content);
  const unsubscribe = subscribe(cut.draw);
  element.addEventListener("close", () => (unsubscribe(), cut.release()));
  cut.draw();
  element.querySelector(".format").focus();
}
