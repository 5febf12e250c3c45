// Exporting hits: the menu of formats, and the download.

import { request } from "../api.js";
import { dialog, notify, showError } from "../dialogs.js";
import { h } from "../dom.js";
import { plural } from "../format.js";

const FORMATS = {
  "To show": [
    [".html", "Gallery", "One web page that records the search"],
    [".png", "Contact sheet", "One picture of every hit"],
    [".mp4", "Supercut", "The hits as one film, with sound"],
    ["", "Clips", "One film for each hit"],
  ],
  "To work on": [
    [".otio", "OpenTimelineIO", "A timeline for DaVinci Resolve and others"],
    [".edl", "Edit list", "CMX 3600, which most editors read"],
    [".eaf", "ELAN", "A tier of annotations, with linked media"],
    [".csv", "Spreadsheet", "Films, times and scores"],
    [".json", "JSON", "The same, for programs"],
  ],
};

const NEED_FILES = ["", ".mp4", ".otio", ".edl"];

/** Save the file that a server call returns. `what` names it in the notice that shows meanwhile. */
export async function download(call, fields, what) {
  const notice = notify([h(".spinner"), `Exporting ${what}…`], { seconds: 0 });
  try {
    const response = await request(call, fields);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").match(/([^"']+)"?$/)[1]);
    const link = h("a", { href: URL.createObjectURL(await response.blob()), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    notify(`${name} is among your downloads.`);
  } catch (error) {
    showError(error);
  }
  notice.remove();
}

export function offerExports(hits, address) {
  const what = plural(hits.length, "moment");
  const fields = { address, hits: hits.map(({ film, people, ...rest }) => rest) };
  const offline = hits.filter((hit) => hit.offline).length;

  async function save(suffix) {
    element.close();
    await download("export", { ...fields, suffix }, what);
    if (!NEED_FILES.includes(suffix) || !offline || offline === hits.length) return;
    showError(new Error(`That leaves out ${plural(offline, "moment")} on a drive that is not plugged in.`));
  }

  const offer = ([suffix, name, purpose]) =>
    h(
      "button.format",
      { type: "button", onclick: () => save(suffix) },
      h("span.suffix", {}, suffix || ".zip"),
      h("strong", {}, name),
      h("span", {}, purpose),
    );
  const groups = Object.entries(FORMATS).map(([title, formats]) =>
    h("section", {}, h("h3", {}, title), formats.map(offer)),
  );
  const element = dialog("medium", `Export ${what}`, h(".formats.scrolling", {}, groups));
  element.querySelector(".format").focus();
}
