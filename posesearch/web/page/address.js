// The page's whole state is in the address after "#", so that any view can be bookmarked.

const SUBJECT = ["pose", "points", "moment", "classifier"];
const DISPLAY = ["view", "show", "order", "min-score"];

export let address = new URLSearchParams(location.hash.slice(1));
const listeners = [];

/** The listener is told whether the change is a passing one, as in the middle of a drag. */
export const onAddress = (listener) => listeners.push(listener);

function change(changes, record, passing) {
  address = new URLSearchParams(address);
  for (const [name, value] of Object.entries(changes)) {
    address.delete(name);
    for (const each of [value].flat()) if (each) address.append(name, each);
  }
  const hash = `#${String(address).replace(/%(40|3A)/g, decodeURIComponent)}`;
  if (!passing && hash !== location.hash) history[record](null, "", hash);
  for (const listener of listeners) listener(passing);
}

/** Change some fields: a list repeats one, and null or "" drops it. A passing change enters no history. */
export const go = (changes, passing = false) => change(changes, "pushState", passing);

/** Fill in fields that the address left open. */
export const assume = (changes) => change(changes, "replaceState", false);

/** Search for something else. The options stay, and the marks go. */
export function ask(subject, passing = false) {
  const dropped = [...SUBJECT, "right", "wrong", "min-score", "view"].map((name) => [name, null]);
  go({ ...Object.fromEntries(dropped), ...subject }, passing);
}

const only = (keep) => String(new URLSearchParams([...address].filter(([name]) => keep(name))));

export const subject = () => only((name) => SUBJECT.includes(name));

/** The fields that decide which hits there are. */
export const question = () => only((name) => !DISPLAY.includes(name));

addEventListener("popstate", () => {
  address = new URLSearchParams(location.hash.slice(1));
  for (const listener of listeners) listener(false);
});
