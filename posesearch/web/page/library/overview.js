// The view of the library's most common poses, each a click from its moments.

import { restoreScroll, searchAfresh } from "../address.js";
import { button, emptyState, loadingState } from "../controls.js";
import { fill, h, styled } from "../dom.js";
import { percent, poseName } from "../format.js";
import { resource } from "../resource.js";
import { poseIcon } from "../stickman.js";
import { whenChanged } from "../store.js";
import { thumbnail } from "../thumbnails.js";

const commonPoses = resource("common_poses");

function poseCard({ share, name, examples }, index, [largest]) {
  const [center] = examples;
  const title = name ? poseName(name) : `Pose ${index + 1}`;
  return h(
    "button.group",
    { type: "button", onclick: () => searchAfresh({ moment: center.moment, title }) },
    h(".mosaic", {}, examples.map(thumbnail)),
    h(
      ".about",
      {},
      poseIcon(center.people[0].points),
      h("span.name", {}, title),
      h("strong", {}, percent(share)),
      styled(h(".meter"), { "--share": share / largest.share }),
    ),
  );
}

export function overviewView() {
  const body = h("div");
  const explanation =
    "Shares are of the people who show both arms, frame by frame. Click a pose to see its moments.";
  const header = h(
    "header",
    {},
    h(".titles", {}, h("h1", {}, "Common poses"), h("p.remark", {}, explanation)),
  );

  const drawPoses = whenChanged((poses, error) => {
    const retry = button("quiet", null, "Try again", commonPoses.retry);
    if (error) fill(body, emptyState("The poses cannot be grouped", error.message, retry));
    else if (!poses) fill(body, loadingState("Grouping the library’s poses…"));
    else if (poses.length) fill(body, h(".groups", {}, poses.map(poseCard)));
    else fill(body, emptyState("No poses to group yet", "Nobody in the library shows both arms."));
  });

  function draw() {
    const { value, error, isLoading } = commonPoses.get();
    document.title = "Common poses · posesearch";
    drawPoses(value, error);
    if (!isLoading) restoreScroll();
  }

  return { label: "Common poses", element: h(".page", {}, header, body), draw };
}
