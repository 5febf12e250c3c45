// Drawing a pose, in the pixels of its picture.

import { svg } from "./dom.js";
import { bounds, distance, isSeen, POINT } from "./skeleton.js";

const CHAINS = ["left", "right"].flatMap((side) =>
  [
    ["shoulder", "elbow", "wrist"],
    ["hip", "knee", "ankle"],
  ].map((joints) => joints.map((joint) => POINT[`${side}_${joint}`])),
);
const BONES = [
  [POINT.left_shoulder, POINT.right_shoulder],
  [POINT.left_hip, POINT.right_hip],
  ...CHAINS.flatMap(([root, middle, end]) => [
    [root, middle],
    [middle, end],
  ]),
];

/** Its `.pose(points)` draws it again. Style sheets decide whether unseen limbs show. */
export function stickman(points) {
  const [unseen, rim, bones, joints] = ["unseen", "rim", "bones", "joints"].map((name) =>
    svg(`path.${name}`),
  );
  const head = svg("circle.head");
  const element = svg("g.stickman", {}, unseen, rim, head, bones, joints);
  element.pose = (points) => {
    const at = (number) => `${points[number][0]} ${points[number][1]}`;
    const lines = (list) => list.map(([from, to]) => `M${at(from)}L${at(to)}`).join("");
    const seen = BONES.filter((ends) => ends.every((end) => isSeen(points[end])));
    const drawn = lines([[POINT.neck, POINT.pelvis], ...seen]);
    unseen.setAttribute("d", lines(BONES.filter((bone) => !seen.includes(bone))));
    rim.setAttribute("d", drawn);
    bones.setAttribute("d", drawn);
    joints.setAttribute("d", seen.flatMap((ends) => ends.map((end) => `M${at(end)}h0`)).join(""));
    const [chin, crown] = [points[POINT.chin], points[POINT.crown]];
    head.setAttribute("cx", (chin[0] + crown[0]) / 2);
    head.setAttribute("cy", (chin[1] + crown[1]) / 2);
    head.setAttribute("r", 0.46 * distance(chin, crown));
  };
  if (points) element.pose(points);
  return element;
}

/** A pose by itself, filling its box. Unless it is `whole`, only as far as it is seen. */
export const glyph = (points, whole = false) =>
  svg(
    `svg.glyph.${whole ? "whole" : "seen"}`,
    { viewBox: bounds([points], 0.25, whole ? () => true : isSeen).join(" "), "aria-hidden": "true" },
    stickman(points),
  );
