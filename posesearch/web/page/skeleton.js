// A pose is a list of points, each [x, y, depth, visibility], in the order that the server gives.

import { call } from "./api.js";

const skeleton = await call("skeleton");

export const NAMED_POSES = skeleton.poses;
export const POINT_NAMES = skeleton.points;
export const POINT = Object.fromEntries(POINT_NAMES.map((name, index) => [name, index]));

// For a choice of body parts, the joints of which a query must show at least one.
const JOINTS_OF_PARTS = {
  arms: [POINT.left_elbow, POINT.right_elbow],
  legs: [POINT.left_knee, POINT.right_knee],
  "left-arm": [POINT.left_elbow],
  "right-arm": [POINT.right_elbow],
};

export const isVisible = (point) => point[3] >= skeleton.min_visibility;
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const torsoLength = (points) => distance(points[POINT.neck], points[POINT.pelvis]) || 1;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Whether a pose shows anything of the body parts that the option `parts` names. */
export const showsParts = (points, parts) =>
  !Object.hasOwn(JOINTS_OF_PARTS, parts) || JOINTS_OF_PARTS[parts].some((joint) => isVisible(points[joint]));

/** [x, y, width, height] around the necks and visible points of some poses, with a margin in torso lengths. */
export function boundingBox(poses, margin, keep = isVisible) {
  const kept = poses.flatMap((points) => [points[POINT.neck], ...points.filter(keep)]);
  const padding = margin * Math.max(...poses.map(torsoLength));
  const [xs, ys] = [0, 1].map((axis) => kept.map((point) => point[axis]));
  const [x, y] = [Math.min(...xs) - padding, Math.min(...ys) - padding];
  return [x, y, Math.max(...xs) + padding - x, Math.max(...ys) + padding - y];
}

/** A pose as it stands in an address: float32 in URL-safe base64. */
export function packPose(points) {
  const bytes = new Uint8Array(Float32Array.from(points.flat()).buffer);
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

/** The reverse of `packPose`; null if the text is damaged. */
export function unpackPose(text) {
  if (!/^[\w-]+$/.test(text) || text.length !== Math.ceil((POINT_NAMES.length * 16 * 4) / 3)) return null;
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const values = new Float32Array(Uint8Array.from(binary, (letter) => letter.charCodeAt(0)).buffer);
  if (!values.every(Number.isFinite)) return null;
  return POINT_NAMES.map((_, index) => [...values.subarray(4 * index, 4 * index + 4)]);
}
