// Asking with a figure whose joints are dragged, with a named pose, or with a saved classifier.

import { address, ask, onAddress } from "../address.js";
import { fill, h, onKeys, svg } from "../dom.js";
import { bounds, clamp, isSeen, NAMED_POSES, NAMES, packed, POINT } from "../skeleton.js";
import { onStatus, status } from "../status.js";
import { glyph, stickman } from "../stickman.js";
import { capital, poseName } from "../words.js";
import { HANDLES, pull, puppet, setSeen } from "./puppet.js";

const ROOM = [440, 420]; // holds the figure with its arms up or out
const KEY_STEP = 8;

export function figureWay() {
  let [points, asked, view] = [null, null, null];
  const drawing = stickman();
  const handles = HANDLES.map(handle);
  const stage = svg("svg.puppet", { role: "group", "aria-label": "The figure" }, drawing, handles);
  const saved = h(".saved");
  const named = NAMED_POSES.map(({ name, description, points }) =>
    h(
      "button",
      { type: "button", value: name, title: capital(description), onclick: () => ask({ pose: name }) },
      glyph(points, true),
      poseName(name),
    ),
  );

  function draw() {
    drawing.pose(points);
    HANDLES.forEach((joint, row) => {
      const other = points[joint === POINT.crown ? POINT.chin : joint];
      const [x, y] = [0, 1].map((axis) => (points[joint][axis] + other[axis]) / 2);
      handles[row].setAttribute("transform", `translate(${x} ${y})`);
      handles[row].classList.toggle("unseen", !isSeen(points[joint]));
    });
  }

  function adopt(original) {
    points = puppet(original);
    const [x, y, ...size] = bounds([points], 0.2, (_, number) => [...HANDLES, POINT.pelvis].includes(number));
    const [width, height] = ROOM.map((side) => side * Math.max(1, size[0] / ROOM[0], size[1] / ROOM[1]));
    view = [
      x + (size[0] - width) / 2,
      y + size[1] - height + Math.max(0, height - size[1] - 130) / 2,
      width,
      height,
    ];
    stage.setAttribute("viewBox", view.join(" "));
    draw();
  }

  function changed(passing) {
    draw();
    asked = packed(points);
    ask({ points: asked }, passing);
  }

  function handle(joint) {
    let dragged = false;
    const move = ([x, y]) =>
      pull(points, joint, [clamp(x, view[0], view[0] + view[2]), clamp(y, view[1], view[1] + view[3])]);
    const nudge = (dx, dy) => () => {
      move([points[joint][0] + dx * KEY_STEP, points[joint][1] + dy * KEY_STEP]);
      dragged = true;
      changed(true);
    };
    const settle = () => {
      if (dragged) changed(false);
      dragged = false;
    };
    const flip = () => (setSeen(points, joint, !isSeen(points[joint])), changed(false));
    const element = svg(
      "g.handle",
      {
        tabindex: 0,
        role: "button",
        "aria-label": joint === POINT.crown ? "Head" : capital(NAMES[joint].replace("_", " ")),
        onpointerdown: (event) => element.setPointerCapture(event.pointerId),
        onpointermove(event) {
          if (!element.hasPointerCapture(event.pointerId)) return;
          const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
            stage.getScreenCTM().inverse(),
          );
          move([x, y]);
          dragged = true;
          changed(true);
        },
        onlostpointercapture: settle,
        onkeyup: settle,
        ondblclick: flip,
      },
      svg("circle.grip", { r: 20 }),
      joint !== POINT.crown && svg("circle.knob", { r: 7.5 }),
    );
    const arrows = {
      ArrowLeft: nudge(-1, 0),
      ArrowRight: nudge(1, 0),
      ArrowUp: nudge(0, -1),
      ArrowDown: nudge(0, 1),
    };
    return onKeys(element, { ...arrows, Delete: flip, Backspace: flip });
  }

  function highlight() {
    for (const each of named) each.ariaPressed = each.value === address.get("pose");
    for (const each of saved.querySelectorAll("button"))
      each.ariaPressed = each.value === address.get("classifier");
    stage.classList.toggle("idle", address.has("classifier"));
  }

  function listClassifiers() {
    const chips = status.classifiers.map((name) =>
      h("button.chip", { type: "button", value: name, onclick: () => ask({ classifier: name }) }, name),
    );
    fill(saved, chips.length && [h("h3", {}, "Your classifiers"), h(".chips", {}, chips)]);
    highlight();
  }

  const show = (query) => query?.people.length && adopt(query.people[0].points);
  adopt(NAMED_POSES[0].points);
  listClassifiers();
  onStatus(listClassifiers);
  onAddress(highlight);
  return {
    element: h(
      ".figure-way",
      {},
      h(".stage", {}, stage),
      h("p.hint", {}, "Drag a joint. Double-click one to leave its limb out."),
      saved,
      h("h3", {}, "Start from"),
      h(".named", {}, named),
    ),
    show: (query) => ((asked = null), show(query)),
    enter: show,
    owns: () => asked !== null && address.get("points") === asked,
  };
}
