// A pose is a list of points, each [x, y, depth, visibility], in the order that the server gives.

import { call } from "./api.js";

const skeleton = await call("skeleton");

export const NAMED_POSES = skeleton.poses;
export const NAMES = skeleton.points;
export const POINT = Object.fromEntries(NAMES.map((name, number) => [name, number]));

export const isSeen = (point) => point[3] >= skeleton.seen;
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const torsoLength = (points) => distance(points[POINT.neck], points[POINT.pelvis]) || 1;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** [x, y, width, height] around the necks and the seen points of some poses, with a margin in torso lengths. */
export function bounds(poses, margin, keep = isSeen) {
  const places = poses.flatMap((points) => [points[POINT.neck], ...points.filter(keep)]);
  const room = margin * Math.max(...poses.map(torsoLength));
  const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]));
  const [x, y] = [Math.min(...xs) - room, Math.min(...ys) - room];
  return [x, y, Math.max(...xs) + room - x, Math.max(...ys) + room - y];
}

/** A pose as it stands in an address: float32 in base64. */
export function packed(points) {
  const bytes = new Uint8Array(Float32Array.from(points.flat()).buffer);
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}
