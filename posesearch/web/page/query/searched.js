// Who is searched for, worked out from the address alone. It holds also while a search runs, or if it fails.

import { parseMoment } from "../format.js";
import { resource } from "../resource.js";
import { NAMED_POSES, unpackPose } from "../skeleton.js";
import { state } from "../store.js";

const peopleAtMoment = resource("people", { keep: 20 });

export const searchedNamedPose = () => NAMED_POSES.find(({ name }) => name === state.address.get("pose"));

/** The address's moment (see `parseMoment`), with its `film` and `people` once they are known; or null. */
export function searchedMoment() {
  const moment = parseMoment(state.address.get("moment"));
  if (!moment) return null;
  const { value, previous } = peopleAtMoment.get({ film: moment.key, time: moment.time });
  const isSameFrame = previous?.request.film === moment.key && previous.request.time === moment.time;
  const frame = value ?? (isSameFrame ? previous.value : null);
  const numbers = moment.numbers.length ? moment.numbers : [frame?.prominent];
  return {
    ...moment,
    film: frame?.film,
    people: numbers.flatMap((number) => frame?.people[number - 1] ?? []),
  };
}

/** The points of the first person who is searched for. A classifier has none. */
export function searchedPose() {
  if (state.address.has("points")) return unpackPose(state.address.get("points"));
  return searchedNamedPose()?.points ?? searchedMoment()?.people[0]?.points ?? null;
}
