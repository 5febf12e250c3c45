// The Figure tab: a figure whose joints are dragged, the named poses, and the saved classifiers.

import { queryKey, searchFor } from "../address.js";
import { fill, h, onKeys, svg } from "../dom.js";
import { capitalize, poseName } from "../format.js";
import { boundingBox, clamp, isVisible, NAMED_POSES, packPose, POINT, POINT_NAMES } from "../skeleton.js";
import { poseIcon, stickman } from "../stickman.js";
import { state, whenChanged } from "../store.js";
import { HANDLES, moveJoint, REST, setVisible, toFigure } from "./kinematics.js";
import { searchedPose } from "./searched.js";

const MIN_VIEW = [440, 420]; // holds the figure with its arms up or out
const HEADROOM = 130; // above the figure, for raised arms
const KEY_STEP = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** [x, y, width, height] of a view that holds a figure, and leaves room to move its limbs. */
function viewAround(points) {
  const isHandle = (_, index) => HANDLES.includes(index) || index === POINT.pelvis;
  const [x, y, width, height] = boundingBox([points], 0.2, isHandle);
  const scale = Math.max(1, width / MIN_VIEW[0], height / MIN_VIEW[1]);
  const [viewWidth, viewHeight] = MIN_VIEW.map((side) => side * scale);
  const below = Math.max(0, viewHeight - height - HEADROOM) / 2;
  return [x + (width - viewWidth) / 2, y + height + below - viewHeight, viewWidth, viewHeight];
}

function draggableFigure() {
  // The figure is fitted to its view once for each query from elsewhere, so that it stays put under a drag.
  let [points, view, fittedQuery] = [null, null, null];
  const drawing = stickman();
  const handles = HANDLES.map(jointHandle);
  const element = svg("svg.figure-editor", { role: "group", "aria-label": "The figure" }, drawing, handles);

  function search(isLive) {
    searchFor({ points: packPose(points) }, { poses: [points], isLive });
    fittedQuery = queryKey();
  }

  function jointHandle(joint) {
    function drag(x, y) {
      moveJoint(points, joint, [clamp(x, view[0], view[0] + view[2]), clamp(y, view[1], view[1] + view[3])]);
      search(true);
    }
    function toggleLimb() {
      setVisible(points, joint, !isVisible(points[joint]));
      search(false);
    }
    const release = () => state.isLive && search(false);
    const handle = svg(
      "g.handle",
      {
        tabindex: 0,
        role: "button",
        "aria-label": joint === POINT.crown ? "Head" : capitalize(POINT_NAMES[joint].replace("_", " ")),
        "data-repeats": true,
        onpointerdown: (event) => handle.setPointerCapture(event.pointerId),
        onpointermove({ pointerId, clientX, clientY }) {
          if (!handle.hasPointerCapture(pointerId)) return;
          const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(element.getScreenCTM().inverse());
          drag(x, y);
        },
        onlostpointercapture: release,
        onkeyup: release,
        ondblclick: toggleLimb,
      },
      svg("circle.grip", { r: 20 }),
      joint !== POINT.crown && svg("circle.knob", { r: 7.5 }),
    );
    const nudges = Object.entries(ARROWS).map(([key, [dx, dy]]) => [
      key,
      () => drag(points[joint][0] + dx * KEY_STEP, points[joint][1] + dy * KEY_STEP),
    ]);
    return onKeys(handle, { ...Object.fromEntries(nudges), Delete: toggleLimb, Backspace: toggleLimb });
  }

  function draw() {
    const pose = searchedPose();
    if (!pose || queryKey() !== fittedQuery) {
      points = toFigure(pose ?? REST);
      view = viewAround(points);
      fittedQuery = pose && queryKey();
      element.setAttribute("viewBox", view.join(" "));
    }
    element.classList.toggle("idle", !pose);
    drawing.pose(points);
    HANDLES.forEach((joint, index) => {
      const other = points[joint === POINT.crown ? POINT.chin : joint]; // the head is held by its middle
      const [x, y] = [0, 1].map((axis) => (points[joint][axis] + other[axis]) / 2);
      handles[index].setAttribute("transform", `translate(${x} ${y})`);
      handles[index].classList.toggle("unseen", !isVisible(points[joint]));
    });
  }

  return { element, draw };
}

function namedPoseButton({ name, description, points }) {
  const onclick = () => searchFor({ pose: name }, { poses: [points] });
  const attributes = { type: "button", value: name, title: capitalize(description), onclick };
  return h("button", attributes, poseIcon(points, true), poseName(name));
}

const classifierButton = (name) =>
  h("button.chip", { type: "button", value: name, onclick: () => searchFor({ classifier: name }) }, name);

export function figureInput() {
  const figure = draggableFigure();
  const named = h(".named", {}, NAMED_POSES.map(namedPoseButton));
  const classifiers = h(".chips");
  const saved = h(".saved", {}, h("h3", {}, "Your classifiers"), classifiers);
  const listClassifiers = whenChanged(() =>
    fill(classifiers, state.status.classifiers.map(classifierButton)),
  );
  return {
    label: "Figure",
    element: h(
      ".figure-input",
      {},
      h(".stage", {}, figure.element),
      h("p.hint", {}, "Drag a joint, or double-click to ignore it."),
      h(".choices", {}, saved, h("h3", {}, "Start from"), named),
    ),
    draw() {
      figure.draw();
      listClassifiers(JSON.stringify(state.status.classifiers));
      saved.hidden = !state.status.classifiers.length;
      for (const each of named.children) each.ariaPressed = each.value === state.address.get("pose");
      for (const each of classifiers.children)
        each.ariaPressed = each.value === state.address.get("classifier");
    },
  };
}
