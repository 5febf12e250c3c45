// A frame or picture in which people can be clicked: one of them, or two.

import { toggle } from "../controls.js";
import { fill, h, onKeys, svg } from "../dom.js";
import { icon } from "../icons.js";
import { boundingBox } from "../skeleton.js";
import { stickman } from "../stickman.js";
import { state, update, whenChanged } from "../store.js";

/** The large button that stands in a picture's place until there is one. */
export const placeholder = (iconName, title, text, onclick) =>
  h("button.stage.blank", { type: "button", onclick }, icon(iconName), h("strong", {}, title), text);

/** What to do next in a frame with `count` people, of whom `chosen` are highlighted. */
export function choosingHint(count, chosen) {
  const wanted = state.pairing ? 2 : 1;
  if (!count) return "Nobody was found in this frame.";
  if (count < wanted) return "This frame has only one person.";
  if (chosen < wanted) return chosen ? "Now click the other person." : "Click a person.";
  return count > wanted ? "Click somebody else to search for them." : "";
}

/** The box in which a person is clicked, kept inside the frame. */
function clickBox(points, frame) {
  const [left, top, wide, high] = boundingBox([points], 0.2);
  const inset = frame.width / 80;
  const [x, y] = [Math.max(left, inset), Math.max(top, inset)];
  const width = Math.max(Math.min(left + wide, frame.width - inset) - x, inset);
  const height = Math.max(Math.min(top + high, frame.height - inset) - y, inset);
  return { x, y, width, height, rx: inset };
}

/**
 * Make the picker. Its `draw(frame, searched)` takes `{ width, height, image, people }` and those of the people who
 * are searched for, and returns how many are highlighted.
 *
 * @param onchoose Gets the chosen people, in order, and the frame in which the last of them was clicked.
 * @param idOf Names a person in a way that holds from frame to frame.
 */
export function peoplePicker(onchoose, idOf) {
  const [image, figures] = [svg("image", { preserveAspectRatio: "none" }), svg("g")];
  // Another frame may arrive while the button is down, so a click is for whoever was there when it went down.
  let pressed = null;
  const picture = svg(
    "svg",
    {
      role: "group",
      "aria-label": "The people in the picture",
      onpointerdown: (event) => (pressed = event.button === 0 && event.target.closest(".person")),
      onmouseup: () => pressed && choose(pressed.person, pressed.frame),
      onpointerleave: (event) => event.pointerType === "mouse" && (pressed = null),
    },
    image,
    figures,
  );
  let shown = { frame: null, highlighted: [] };

  function choose(person, frame) {
    if (!state.pairing) return onchoose([person], frame);
    const other = shown.highlighted.findLast((each) => idOf(each) !== idOf(person));
    if (other) onchoose([other, person], frame);
    else update({ pairing: { first: idOf(person) } });
  }

  const pairToggle = toggle("Two people", (isOn) => {
    const { frame, highlighted } = shown;
    update({ pairing: isOn ? { first: null } : null });
    if (isOn && frame?.people.length === 2) onchoose(frame.people, frame);
    else if (!isOn && highlighted.length) onchoose(highlighted.slice(-1), frame);
  });

  function personButton(person, frame) {
    const box = clickBox(person.points, frame);
    const activate = () => choose(person, frame);
    const onclick = (event) => event.detail === 0 && activate(); // from a screen reader, with no pointer
    const attributes = { tabindex: 0, role: "button", "aria-label": `Person ${person.number}`, onclick };
    const element = svg("rect.person", { ...box, ...attributes });
    onKeys(element, { Enter: activate, " ": activate });
    return Object.assign(element, { person, frame, area: box.width * box.height });
  }

  const drawFrame = whenChanged((frame) => {
    picture.setAttribute("viewBox", `0 0 ${frame.width} ${frame.height}`);
    image.setAttribute("width", frame.width);
    image.setAttribute("height", frame.height);
    if (frame.image) image.setAttribute("href", frame.image);
    else image.removeAttribute("href");
    const all = frame.people.map((person) => personButton(person, frame));
    all.sort((a, b) => b.area - a.area); // smaller people lie on top, so that all can be clicked
    fill(
      figures,
      all.map((each) => svg("g", {}, each, stickman(each.person.points))),
    );
  });

  function draw(frame, searched) {
    const first = frame.people.find((person) => idOf(person) === state.pairing?.first);
    const highlighted = first ? [first] : searched;
    shown = { frame, highlighted };
    drawFrame(frame);
    for (const each of figures.querySelectorAll(".person")) {
      each.ariaPressed = highlighted.includes(each.person);
      each.classList.toggle("partner", each.person === highlighted[1]);
    }
    pairToggle.on = Boolean(state.pairing);
    return highlighted.length;
  }

  return { element: h(".stage.people", {}, picture), pairToggle, draw };
}
