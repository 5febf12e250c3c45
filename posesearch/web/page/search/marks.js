// Marking hits right or wrong. The marks stand in the address, and the server ranks again by them.

import { navigate, searchFields, searchFor } from "../address.js";
import { button } from "../controls.js";
import { confirm, notify, showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { changeLibrary } from "../status.js";
import { beginAction, state, whenChanged } from "../store.js";
import { formatTime } from "../format.js";
import { thumbnail } from "../thumbnails.js";
import { setTicks, tick, tickedHits } from "./results.js";

/** Marks teach one person's pose: not a movement, nor how two people stand. */
export const isMarkable = (hit) => hit.people.length === 1 && !hit.moving;

/** The moments by which a hit may have been marked: its own, and `right`, which an earlier ranking gave it. */
const momentsOf = (hit) => [hit.moment, hit.right];

const hasMark = (hit, verdict) => state.address.getAll(verdict).some((each) => momentsOf(hit).includes(each));

export const isMarkedRight = (hit) => hasMark(hit, "right");
export const isMarkedWrong = (hit) => hasMark(hit, "wrong");

/** Mark a hit "right" or "wrong", or with null take its mark back. Giving the same mark again changes nothing. */
export function setMark(hit, verdict) {
  if (verdict && hasMark(hit, verdict)) return;
  const others = (name) => state.address.getAll(name).filter((each) => !momentsOf(hit).includes(each));
  const marks = { right: others("right"), wrong: others("wrong") };
  marks[verdict]?.push(hit.moment);
  if (verdict === "wrong") tick(hit, false);
  navigate({ ...marks, "min-score": null });
}

async function saveClassifier(name) {
  const warning = `There is a classifier named “${name}” already. Its examples would be lost.`;
  const isAnother = state.status.classifiers.includes(name) && name !== state.address.get("classifier");
  if (isAnother && !(await confirm("Replace the classifier?", warning, "Replace"))) return;
  const isLastAction = beginAction();
  await changeLibrary("save_classifier", { address: searchFields(), name });
  notify(`Saved “${name}”. The command line can use it too.`);
  if (!isLastAction()) return;
  const { listed, unlisted } = tickedHits();
  searchFor({ classifier: name });
  setTicks([...listed, ...unlisted]);
}

function markButton(mark) {
  const title = `Take back “${mark.verdict}” for ${mark.film.name} at ${formatTime(mark.time, 1)}`;
  const attributes = { type: "button", title, onclick: () => setMark(mark, null) };
  return h(`button.${mark.verdict}`, attributes, thumbnail(mark), icon(mark.verdict));
}

/** Make the strip of marks. Its `draw(marks)` takes those of the server's reply to a search. */
export function marksBar() {
  const [count, list] = [h("strong"), h(".marked")];
  const name = h("input", {
    "aria-label": "Name of the classifier",
    placeholder: "Name this pose",
    required: true,
    maxlength: 80,
  });
  const save = h("button.quiet", {}, "Save as classifier");

  async function onsubmit(event) {
    event.preventDefault();
    save.disabled = true; // which also keeps Enter from sending the form again
    await saveClassifier(name.value.trim()).catch(showError);
    save.disabled = false;
  }

  const element = h(
    ".marks",
    { hidden: true },
    h("p", {}, count, "The results learn from them. Click one to take it back."),
    h("form", { onsubmit }, name, save),
    button("plain", null, "Clear", () => navigate({ right: null, wrong: null })),
    list,
  );
  const suggestName = whenChanged((classifier) => (name.value = classifier ?? ""));
  let buttons = new Map();

  function draw(marks) {
    const keyOf = ({ verdict, moment }) => verdict + moment;
    buttons = new Map(marks.map((mark) => [keyOf(mark), buttons.get(keyOf(mark)) ?? markButton(mark)]));
    fill(list, [...buttons.values()]);
    const right = marks.filter(({ verdict }) => verdict === "right").length;
    fill(count, `Your marks: ${right} right, ${marks.length - right} wrong`);
    suggestName(state.address.get("classifier"));
    element.hidden = !marks.length;
  }

  return { element, draw };
}
