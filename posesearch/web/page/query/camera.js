// The Camera tab: results follow the pose in front of a webcam until it is held.
//
// `state.camera` has a `phase` (off, starting, on or held), and may have an `error`, the last `frame` that the
// server has seen, the `person` in it, and `holdAt`, the time at which the pose is to be taken.

import { navigate, searchFor } from "../address.js";
import { call } from "../api.js";
import { button, loadingState } from "../controls.js";
import { fill, h, svg } from "../dom.js";
import { packPose } from "../skeleton.js";
import { stickman } from "../stickman.js";
import { state, subscribe, update, whenChanged } from "../store.js";
import { placeholder } from "./people.js";

const COUNTDOWN = 3; // seconds, to step back from the keyboard
const PAUSE = 120; // milliseconds between frames, which leave a core for searching
const MAX_MISSES = 5; // frames in a row without a pose, after which the last pose's results are taken away
const ENDED = "The camera has stopped. Check that it is plugged in, and turn it on again.";
const START_ERRORS = {
  NotAllowedError: "The browser may not use the camera. Allow it beside the address bar, and try again.",
  NotFoundError: "No camera was found. Plug one in, and try again.",
  NotReadableError: "Another program is using the camera. Close it, and try again.",
};
const OTHER_START_ERROR = "The camera could not be started. Check that it is plugged in, and try again.";

const [video, canvas] = [h("video", { playsinline: true }), h("canvas")];
let session = null; // `{ stream, address }` from the click that starts the camera until it is turned off

const updateCamera = (changes) => update({ camera: { ...state.camera, ...changes } });

function turnOff(camera = { phase: "off" }) {
  for (const track of session?.stream?.getTracks() ?? []) track.stop();
  session = null;
  update({ camera });
  if (state.isLive && state.address.get("from") === "camera") navigate({}); // the last pose enters the history
}

async function turnOn() {
  if (session) return;
  const mine = (session = { stream: null, address: state.address });
  const fail = (error) => session === mine && turnOff({ phase: "off", error });
  update({ camera: { phase: "starting" } });
  try {
    mine.stream = await navigator.mediaDevices.getUserMedia({ video: { width: 640 } });
    if (session !== mine) return mine.stream.getTracks().forEach((track) => track.stop());
    mine.stream.getVideoTracks()[0].onended = () => fail(ENDED);
    video.srcObject = mine.stream;
    await video.play();
  } catch (error) {
    return fail(START_ERRORS[error.name] ?? OTHER_START_ERROR);
  }
  if (session === mine) follow(mine).catch((error) => fail(error.message));
}

function grabFrame() {
  [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.9));
}

/** Search for the most prominent person in frame after frame, for as long as a session lasts. */
async function follow(mine) {
  updateCamera({ phase: "on" });
  let misses = MAX_MISSES;
  while (session === mine) {
    const isDue = Date.now() >= state.camera.holdAt;
    const picture = mine.stream.active && (await grabFrame());
    if (!picture) throw new Error(ENDED);
    const frame = await call("picture", picture);
    if (session !== mine) return;
    const person = frame.people[frame.prominent - 1];
    const poses = person?.is_searchable ? [person.points] : [];
    updateCamera({ frame, person });
    misses = poses.length ? 0 : misses + 1;
    if (poses.length || misses > MAX_MISSES) {
      const query = { points: poses.map(packPose), from: "camera", frame: [frame.width, frame.height] };
      searchFor(query, { poses, isLive: true });
      mine.address = state.address;
    }
    if (poses.length && isDue) return turnOff({ phase: "held", frame, person });
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
  }
}

/** Following would undo whatever is done with the results, so the camera stops for anything but an option. */
function stopWhenLeft() {
  const { address, input, player, camera } = state;
  const isHidden = input !== "camera" || address.has("view");
  if (camera.phase === "held" && isHidden) update({ camera: { phase: "off" } });
  if (!session) return;
  const hasChanged = (name) => String(address.getAll(name)) !== String(session.address.getAll(name));
  if (isHidden || player || ["points", "right", "wrong"].some(hasChanged)) turnOff();
}

function advice({ frame, person }) {
  if (!frame) return "Looking for you…";
  if (!person) return "Nobody is in view. Step in front of the camera.";
  return person.is_searchable ? "The results follow you." : "Step back until a whole arm is in view.";
}

export function cameraInput() {
  const [overlay, countdown, mirror] = [svg("svg"), h(".countdown"), h(".mirror")];
  const stage = h(".stage", {}, mirror, countdown);
  const [hint, failure] = [h("p.hint", { role: "status" }), h("p.hint.failure", { role: "alert" })];
  const promise = "Strike a pose, and the results follow. Nothing is recorded.";
  const start = placeholder("camera", "Turn on the camera", promise, turnOn);
  const starting = h(".stage.blank", {}, loadingState("Starting the camera… The browser may ask for it."));
  const hold = button("primary", null, `Hold the pose in ${COUNTDOWN} s`, () =>
    updateCamera({ holdAt: Date.now() + 1000 * COUNTDOWN }),
  );
  const stop = button("quiet", null, "Turn off", () => turnOff());
  const again = button("chip", "camera", "Take another", turnOn);
  const [element, controls] = [h("div"), h(".chips")];
  subscribe(stopWhenLeft);

  const drawOverlay = whenChanged((frame, person) => {
    if (frame) overlay.setAttribute("viewBox", `0 0 ${frame.width} ${frame.height}`);
    fill(overlay, person && stickman(person.points));
  });

  function draw() {
    const { phase, error, frame, person, holdAt } = state.camera;
    drawOverlay(frame, person);
    fill(mirror, phase === "held" ? canvas : video, overlay);
    fill(countdown, holdAt > Date.now() && Math.ceil((holdAt - Date.now()) / 1000));
    if (phase === "off") fill(element, start, error && fill(failure, error));
    else if (phase === "starting") fill(element, starting, fill(controls, stop));
    else if (phase === "on")
      fill(element, stage, fill(hint, advice(state.camera)), fill(controls, hold, stop));
    else fill(element, stage, fill(controls, again));
  }

  return { label: "Camera", element, draw };
}
