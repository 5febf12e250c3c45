// The page's one store. Everything on the screen is drawn from `state` and from the server's replies to it.
//
// Event handlers only change the state, through `update` or address.js. Each view has a `draw` function, which
// runs after every change and keeps no copy of the state. Replies never enter the state: see resource.js.

/** Replaced as a whole on each change, so that a field can be compared with its old value by `===`. */
export let state = Object.freeze({
  // The search and the view: see address.js.
  address: new URLSearchParams(),
  isLive: false, // whether the query is still moving, under a drag or the camera

  // The server: see status.js.
  status: null,
  isConnected: true,
  revision: null, // of the library, as of which searches and counts are shown

  // The query panel: see query/.
  input: "figure", // the open tab
  picture: null, // the uploaded picture and its people
  film: null, // the position in the Film tab
  camera: { phase: "off" },
  pairing: null, // while two people are to be chosen: `{ first }`, which is null until one has been clicked

  // The results: see search/.
  ticked: {}, // for each query, the hits that are ticked for export
  listed: {}, // for each query, how many hits have been asked for
  cut: { align: false, hold: null }, // how films and timelines are exported
  player: null, // `{ hits, index, query }` while the player is open

  // The library view: see library/.
  estimator: null, // `{ name, error }`, if one is chosen for a library that is still empty

  // An audit: see study/audit.js.
  judging: null, // the answers on their way to the server, and the frame that the user went back to
});

const subscribers = new Set();
let isDrawDue = false;
let actionCount = 0;

/** Call `draw` after every change. Returns a function that ends this. */
export function subscribe(draw) {
  subscribers.add(draw);
  return () => subscribers.delete(draw);
}

/** Change some fields of the state. The page is drawn once for all changes made in one event. */
export function update(changes = {}) {
  state = Object.freeze({ ...state, ...changes });
  if (isDrawDue) return;
  isDrawDue = true;
  queueMicrotask(() => {
    isDrawDue = false;
    for (const draw of subscribers) draw();
  });
}

/**
 * Note that the user has done something. Returns a function that tells whether it is still their last action.
 * A handler that waits for the server must check this before it changes the state.
 */
export function beginAction() {
  const number = ++actionCount;
  return () => number === actionCount;
}

/** Wrap a part of a `draw` function so that it runs only when its arguments differ from the last call's. */
export function whenChanged(draw) {
  let previous = null;
  return (...values) => {
    if (previous && values.every((value, index) => value === previous[index])) return;
    previous = values;
    draw(...values);
  };
}
