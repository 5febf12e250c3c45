// Drawing a pose, in the pixels of its picture.

import { svg } from "./dom.js";
import { boundingBox, distance, isVisible, POINT } from "./skeleton.js";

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

/** Make a stick figure; its `.pose(points)` draws another pose. Style sheets decide whether hidden limbs show. */
export function stickman(points) {
  const [unseen, rim, bones, joints] = ["unseen", "rim", "bones", "joints"].map((name) =>
    svg(`path.${name}`),
  );
  const head = svg("circle.head");
  const element = svg("g.stickman", {}, unseen, rim, head, bones, joints);
  element.pose = (points) => {
    const at = (number) => `${points[number][0]} ${points[number][1]}`;
    const lines = (list) => list.map(([from, to]) => `M${at(from)}L${at(to)}`).join("");
    const seen = BONES.filter((ends) => ends.every((end) => isVisible(points[end])));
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

/** A pose by itself, filling its box. Hidden limbs are left out unless `whole` is true. */
export const poseIcon = (points, whole = false) =>
  svg(
    `svg.pose-icon.${whole ? "whole" : "seen"}`,
    { viewBox: boundingBox([points], 0.25, whole ? () => true : isVisible).join(" "), "aria-hidden": "true" },
    stickman(points),
  );
