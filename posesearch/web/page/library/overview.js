// The library's most common poses, each a click from its moments.

import { ask } from "../address.js";
import { call, latest } from "../api.js";
import { state, waiting } from "../controls.js";
import { fill, h, styled } from "../dom.js";
import { isIndexing } from "../status.js";
import { glyph } from "../stickman.js";
import { still } from "../stills.js";
import { percent, poseName } from "../words.js";

function group({ share, name, examples }, row, [largest]) {
  const [centre] = examples;
  const onclick = () =>
    ask({ moment: centre.moment, parts: null, film: null, show: null, "other-shots": null });
  return h(
    "button.group",
    { type: "button", onclick },
    h(".mosaic", {}, examples.map(still)),
    h(
      ".about",
      {},
      glyph(centre.people[0].points),
      h("span.name", {}, name ? poseName(name) : `Pose ${row + 1}`),
      h("strong", {}, percent(share)),
      styled(h(".meter"), { "--share": share / largest.share }),
    ),
  );
}

export function overviewView() {
  const body = h("div");
  const explanation =
    "Shares are of the people who show both arms, frame by frame. Click a pose to see its moments.";
  let isStale = true;

  const load = latest(async () => {
    fill(body, waiting("Grouping the library’s poses…"));
    try {
      const groups = await call("overview");
      fill(
        body,
        groups.length
          ? h(".groups", {}, groups.map(group))
          : state("No poses to group yet", "Nobody in the library shows both arms."),
      );
    } catch (error) {
      isStale = true;
      fill(body, state("The poses cannot be grouped", error.message));
    }
  });

  return {
    element: h(
      ".page",
      {},
      h("header", {}, h(".titles", {}, h("h1", {}, "Common poses"), h("p.remark", {}, explanation))),
      body,
    ),
    libraryChanged: () => (isStale ||= !isIndexing()),
    show() {
      document.title = "Common poses · posesearch";
      if (isStale) load();
      isStale = false;
    },
  };
}
