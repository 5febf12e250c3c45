// Asking by striking the pose in front of a webcam. Results follow until the pose is held.

import { address, ask, go, onAddress } from "../address.js";
import { call } from "../api.js";
import { button } from "../controls.js";
import { fill, h, svg } from "../dom.js";
import { packed } from "../skeleton.js";
import { stickman } from "../stickman.js";
import { invitation } from "./stage.js";

const COUNTDOWN = 3; // seconds, to step back from the keyboard
const REST = 120; // milliseconds between looks, which leave a core for searching
const REFUSALS = {
  NotAllowedError: "The browser may not use the camera. Allow it beside the address bar, and try again.",
  NotFoundError: "No camera was found. Plug one in, and try again.",
  NotReadableError: "Another program is using the camera. Close it, and try again.",
};

export function cameraWay() {
  const [video, canvas] = [h("video", { playsinline: true }), h("canvas")];
  const [overlay, count, hint] = [svg("svg"), h(".countdown"), h("p.hint", { role: "status" })];
  const element = h("div");
  let [stream, asked, holdAt] = [null, null, null];

  const mirror = (picture) => h(".stage", {}, h(".mirror", {}, picture, overlay), count);

  function invite(problem) {
    const zone = invitation(
      "camera",
      "Turn on the camera",
      "Strike a pose, and the results follow. Nothing is recorded.",
      start,
    );
    fill(element, zone, problem && h("p.hint.failure", { role: "alert" }, problem));
  }

  function stop() {
    for (const track of stream?.getTracks() ?? []) track.stop();
    [stream, holdAt, count.textContent] = [null, null, ""];
  }

  /** One frame's most prominent person, drawn and searched for. */
  async function look(mine) {
    [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
    canvas.getContext("2d").drawImage(video, 0, 0);
    const found = await call("picture", await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.9)));
    if (stream !== mine) return null;
    const person = found.people.find(({ number }) => number === found.prominent);
    overlay.setAttribute("viewBox", `0 0 ${found.width} ${found.height}`);
    fill(overlay, person && stickman(person.points));
    hint.textContent = person ? "The results follow you." : "Step back until your head and arms are in view.";
    if (person) ask({ points: (asked = packed(person.points)) }, true);
    return person;
  }

  async function start() {
    try {
      const mine = await navigator.mediaDevices.getUserMedia({ video: { width: 640 } });
      stop();
      stream = video.srcObject = mine;
      if (!element.isConnected) return stop();
      const hold = button(
        "primary",
        null,
        `Hold the pose in ${COUNTDOWN} s`,
        () => (holdAt = Date.now() + 1000 * COUNTDOWN),
      );
      fill(overlay);
      fill(element, mirror(video), hint, h(".chips", {}, hold, button("quiet", null, "Turn off", leave)));
      await video.play();
      while (stream === mine) {
        const isDue = holdAt && Date.now() >= holdAt;
        count.textContent = holdAt && !isDue ? Math.ceil((holdAt - Date.now()) / 1000) : "";
        if ((await look(mine)) && isDue) {
          leave();
          return fill(
            element,
            mirror(canvas),
            h(".chips", {}, button("chip", "camera", "Take another", start)),
          );
        }
        await new Promise((done) => setTimeout(done, REST));
      }
    } catch (error) {
      stop();
      invite(REFUSALS[error.name] ?? error.message);
    }
  }

  const owns = () => asked !== null && address.get("points") === asked;

  function leave() {
    if (!stream) return;
    stop();
    invite();
    if (owns()) queueMicrotask(() => go({}));
  }

  // Following would undo whatever is done with the results.
  onAddress((passing) => {
    if (!passing && (!owns() || address.has("right") || address.has("wrong"))) leave();
  });
  invite();
  return { element, leave, owns };
}
