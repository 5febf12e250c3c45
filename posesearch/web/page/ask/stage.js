// A picture whose people can be chosen: one of them, or two.

import { toggle } from "../controls.js";
import { fill, h, onKeys, svg } from "../dom.js";
import { icon } from "../icons.js";
import { bounds } from "../skeleton.js";
import { stickman } from "../stickman.js";

/** What stands in the picture's place until there is one. */
export const invitation = (picture, title, text, onclick) =>
  h("button.stage.blank", { type: "button", onclick }, icon(picture), h("strong", {}, title), text);

/** `onchoose` gets the chosen people, in the order of their choosing. */
export function peopleStage(onchoose) {
  const [image, figures] = [svg("image", { preserveAspectRatio: "none" }), svg("g")];
  const picture = svg("svg", { role: "group", "aria-label": "The people in the picture" }, image, figures);
  const hint = h("p.hint", { role: "status" });
  const pairing = toggle("Two people", (on) => choose(on && people.length === 2 ? [1, 2] : chosen.slice(-1)));
  let [people, chosen] = [[], []];

  function mark() {
    for (const figure of figures.children) {
      figure.ariaPressed = chosen.includes(figure.number);
      figure.classList.toggle("partner", chosen.length > 1 && figure.number === chosen[1]);
    }
    const wanted = pairing.on ? 2 : 1;
    if (!people.length) hint.textContent = "Nobody was found in this frame.";
    else if (people.length < wanted) hint.textContent = "This frame has only one person.";
    else if (chosen.length < wanted)
      hint.textContent = chosen.length ? "Now click the other person." : "Click a person.";
    else hint.textContent = people.length > wanted ? "Click somebody else to search for them." : "";
  }

  function choose(numbers) {
    chosen = numbers.slice(pairing.on ? -2 : -1);
    mark();
    if (chosen.length === (pairing.on ? 2 : 1)) onchoose(chosen.map((number) => people[number - 1]));
  }

  function figure({ number, points }, frame) {
    const [left, top, wide, high] = bounds([points], 0.2);
    const inset = frame.width / 80;
    const [x, y] = [Math.max(left, inset), Math.max(top, inset)];
    const width = Math.max(Math.min(left + wide, frame.width - inset) - x, inset);
    const height = Math.max(Math.min(top + high, frame.height - inset) - y, inset);
    const click = () => choose([...chosen.filter((other) => other !== number), number]);
    const element = svg(
      "g.person",
      { tabindex: 0, role: "button", "aria-label": `Person ${number}`, onclick: click },
      svg("rect", { x, y, width, height, rx: inset }),
      stickman(points),
    );
    return Object.assign(onKeys(element, { Enter: click, " ": click }), { number, area: width * height });
  }

  return {
    element: h(".stage.people", {}, picture),
    hint,
    pairing,
    choose,

    /** Smaller people lie on top, so that everybody can be clicked. */
    show({ width, height }, address, everybody, numbers = []) {
      [people, chosen] = [everybody, numbers];
      picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
      image.setAttribute("width", width);
      image.setAttribute("height", height);
      if (address) image.setAttribute("href", address);
      else image.removeAttribute("href");
      fill(
        figures,
        people.map((person) => figure(person, { width, height })).sort((a, b) => b.area - a.area),
      );
      mark();
    },
  };
}
