// How the figure moves when a joint is pulled. Its torso is 100 long, and it has no depth.

import { clamp, distance, isSeen, NAMED_POSES, NAMES, POINT, torsoLength } from "../skeleton.js";

const REST = NAMED_POSES.find((pose) => pose.name === "rest").points;
const SHORTEST = 0.35; // of its length, for a limb that points at the camera
const numbers = (pattern) => NAMES.flatMap((name, number) => (pattern.test(name) ? [number] : []));
const HEAD = numbers(/nose|eye|ear|mouth|chin|crown/);
const ABOVE_HIPS = numbers(/^(?!.*(hip|knee|ankle|heel|toe|pelvis))/);

const LIMBS = ["left", "right"].flatMap((side) =>
  [
    ["shoulder", "elbow", "wrist", "pinky|index|thumb"],
    ["hip", "knee", "ankle", "heel|toe"],
  ].map((names) => {
    const [root, middle, end] = names.map((name) => POINT[`${side}_${name}`]);
    const reach = [distance(REST[root], REST[middle]), distance(REST[middle], REST[end])];
    return { root, middle, end, reach, tips: numbers(new RegExp(`${side}_(${names[3]})`)) };
  }),
);

export const HANDLES = [POINT.crown, POINT.neck, ...LIMBS.flatMap(({ middle, end }) => [middle, end])];

const limbOf = (joint) => LIMBS.find(({ middle, end }) => joint === middle || joint === end);
const heading = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);
const along = (from, angle, length) => [
  from[0] + length * Math.cos(angle),
  from[1] + length * Math.sin(angle),
];
const place = (point, [x, y]) => point.splice(0, 2, x, y);

function turn(points, chosen, pivot, angle) {
  for (const point of chosen.map((number) => points[number])) {
    place(point, along(pivot, heading(pivot, point) + angle, distance(pivot, point)));
  }
}

/** Anybody's pose as a figure. An unseen limb that the estimator put nowhere sensible hangs at rest. */
export function puppet(original) {
  const [neck, scale] = [original[POINT.neck], 100 / torsoLength(original)];
  const points = original.map(([x, y, , seen]) => [(x - neck[0]) * scale, (y - neck[1]) * scale, 0, seen]);
  for (const { root, middle, end, reach } of LIMBS) {
    [middle, end].forEach((joint, bone) => {
      const parent = bone ? middle : root;
      const stretch = distance(points[parent], points[joint]) / reach[bone];
      if (isSeen(points[joint]) || (stretch > SHORTEST / 2 && stretch < 1.4)) return;
      place(points[joint], along(points[parent], heading(REST[parent], REST[joint]), reach[bone]));
    });
  }
  return points;
}

/** An elbow or knee bends so that its limb reaches the target, on the side that is nearer to where it was. */
function reachFor(root, middle, lengths, target) {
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
const held = (from, target, length) =>
  along(from, heading(from, target), clamp(distance(from, target), SHORTEST * length, length));

export function pull(points, joint, target) {
  const limb = limbOf(joint);
  if (!limb) {
    const [chosen, pivot] =
      joint === POINT.neck ? [ABOVE_HIPS, points[POINT.pelvis]] : [HEAD, points[POINT.neck]];
    return turn(points, chosen, pivot, heading(pivot, target) - heading(pivot, points[joint]));
  }
  const [root, middle, end] = [points[limb.root], points[limb.middle], points[limb.end]];
  const [before, angle] = [[...end], heading(middle, end)];
  if (joint === limb.end) {
    const lengths = [distance(root, middle), distance(middle, end)];
    const stretch = Math.max(distance(root, target) / (lengths[0] + lengths[1]), 1);
    const stretched = lengths.map((length, bone) =>
      Math.max(length, Math.min(length * stretch, limb.reach[bone]), 1),
    );
    reachFor(root, middle, stretched, target).forEach((found, bone) => place([middle, end][bone], found));
  } else {
    place(middle, held(root, target, limb.reach[0]));
    place(end, held(middle, end, limb.reach[1]));
  }
  for (const tip of limb.tips)
    place(
      points[tip],
      [0, 1].map((axis) => points[tip][axis] + end[axis] - before[axis]),
    );
  turn(points, limb.tips, end, heading(middle, end) - angle);
  if (!isSeen(points[joint])) setSeen(points, joint, true);
}

/** Put a joint's whole limb into the search, or leave it out from that joint on. */
export function setSeen(points, joint, seen) {
  const limb = limbOf(joint);
  if (!limb) return;
  const inner = seen ? [limb.root, limb.middle] : [joint];
  for (const number of [...inner, limb.end, ...limb.tips]) points[number][3] = Number(seen);
}
