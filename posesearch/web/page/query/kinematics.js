// Inverse kinematics: how the figure moves when a joint is dragged. Its torso is 100 long, and it has no depth.

import { clamp, distance, isVisible, NAMED_POSES, POINT_NAMES, POINT, torsoLength } from "../skeleton.js";

export const REST = NAMED_POSES.find((pose) => pose.name === "rest").points;
const MIN_BONE_SHARE = 0.35; // of its length, for a limb that points at the camera
const pointsNamed = (pattern) => POINT_NAMES.flatMap((name, number) => (pattern.test(name) ? [number] : []));
const HEAD = pointsNamed(/nose|eye|ear|mouth|chin|crown/);
const ABOVE_HIPS = pointsNamed(/^(?!.*(hip|knee|ankle|heel|toe|pelvis))/);

const LIMBS = ["left", "right"].flatMap((side) =>
  [
    ["shoulder", "elbow", "wrist", "pinky|index|thumb"],
    ["hip", "knee", "ankle", "heel|toe"],
  ].map((names) => {
    const [root, middle, end] = names.map((name) => POINT[`${side}_${name}`]);
    const lengths = [distance(REST[root], REST[middle]), distance(REST[middle], REST[end])];
    return { root, middle, end, lengths, tips: pointsNamed(new RegExp(`${side}_(${names[3]})`)) };
  }),
);

export const HANDLES = [POINT.crown, POINT.neck, ...LIMBS.flatMap(({ middle, end }) => [middle, end])];

const limbOf = (joint) => LIMBS.find(({ middle, end }) => joint === middle || joint === end);
const heading = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);
const along = (from, angle, length) => [
  from[0] + length * Math.cos(angle),
  from[1] + length * Math.sin(angle),
];
const moveTo = (point, [x, y]) => point.splice(0, 2, x, y);

function rotate(points, chosen, pivot, angle) {
  for (const point of chosen.map((number) => points[number])) {
    moveTo(point, along(pivot, heading(pivot, point) + angle, distance(pivot, point)));
  }
}

/** Scale anybody's pose to the figure's size. A hidden limb that lies nowhere sensible is made to hang. */
export function toFigure(original) {
  const [neck, scale] = [original[POINT.neck], 100 / torsoLength(original)];
  const points = original.map(([x, y, , visibility]) => [
    (x - neck[0]) * scale,
    (y - neck[1]) * scale,
    0,
    visibility,
  ]);
  for (const { root, middle, end, lengths } of LIMBS) {
    [middle, end].forEach((joint, bone) => {
      const parent = bone ? middle : root;
      const stretch = distance(points[parent], points[joint]) / lengths[bone];
      if (isVisible(points[joint]) || (stretch > MIN_BONE_SHARE / 2 && stretch < 1.4)) return;
      moveTo(points[joint], along(points[parent], heading(REST[parent], REST[joint]), lengths[bone]));
    });
  }
  return points;
}

/** Return the [middle, end] joints with which a limb reaches a target, bent to the side that it was nearer to. */
function solveTwoBones(root, middle, lengths, target) {
  const [upper, lower] = lengths;
  const span = clamp(distance(root, target), Math.abs(upper - lower) + 1, upper + lower);
  const bend = Math.acos(clamp((upper ** 2 + span ** 2 - lower ** 2) / (2 * upper * span), -1, 1));
  const [one, other] = [bend, -bend].map((angle) => along(root, heading(root, target) + angle, upper));
  return [
    distance(one, middle) < distance(other, middle) ? one : other,
    along(root, heading(root, target), span),
  ];
}

/** The point nearest to a target that a bone of some length can end in. */
const boneEnd = (from, target, length) =>
  along(from, heading(from, target), clamp(distance(from, target), MIN_BONE_SHARE * length, length));

/** Move a joint towards a target, in place. The neck bends the trunk, and the crown turns the head. */
export function moveJoint(points, joint, target) {
  const limb = limbOf(joint);
  if (!limb) {
    const [chosen, pivot] =
      joint === POINT.neck ? [ABOVE_HIPS, points[POINT.pelvis]] : [HEAD, points[POINT.neck]];
    return rotate(points, chosen, pivot, heading(pivot, target) - heading(pivot, points[joint]));
  }
  const [root, middle, end] = [points[limb.root], points[limb.middle], points[limb.end]];
  const [before, angle] = [[...end], heading(middle, end)];
  if (joint === limb.end) {
    const lengths = [distance(root, middle), distance(middle, end)];
    const stretch = Math.max(distance(root, target) / (lengths[0] + lengths[1]), 1);
    const stretched = lengths.map((length, bone) =>
      Math.max(length, Math.min(length * stretch, limb.lengths[bone]), 1),
    );
    solveTwoBones(root, middle, stretched, target).forEach((found, bone) =>
      moveTo([middle, end][bone], found),
    );
  } else {
    moveTo(middle, boneEnd(root, target, limb.lengths[0]));
    moveTo(end, boneEnd(middle, end, limb.lengths[1]));
  }
  for (const tip of limb.tips)
    moveTo(
      points[tip],
      [0, 1].map((axis) => points[tip][axis] + end[axis] - before[axis]),
    );
  rotate(points, limb.tips, end, heading(middle, end) - angle);
  if (!isVisible(points[joint])) setVisible(points, joint, true);
}

/** Put a joint's whole limb into the search, or leave it out from that joint on. */
export function setVisible(points, joint, visible) {
  const limb = limbOf(joint);
  if (!limb) return;
  const inner = visible ? [limb.root, limb.middle] : [joint];
  for (const number of [...inner, limb.end, ...limb.tips]) points[number][3] = Number(visible);
}
