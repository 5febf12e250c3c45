// Marking hits right or wrong, by which the server ranks them again.
//
// Marks stand in the address until they are saved as a classifier. A classifier's are stored: see verdicts.js.

import { navigate, searchFields, searchFor } from "../address.js";
import { button } from "../controls.js";
import { confirm, notify, showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { formatTime } from "../format.js";
import { icon } from "../icons.js";
import { changeLibrary } from "../status.js";
import { beginAction, state } from "../store.js";
import { thumbnail } from "../thumbnails.js";
import { setTicks, tick, tickedHits } from "./results.js";
import { downloadVerdictsButton, storedVerdicts, storeVerdict, uploadVerdictsButton } from "./verdicts.js";

const VERDICTS = ["right", "wrong"];

/** Marks teach one person's pose: not a movement, nor how two people stand. */
export const isMarkable = (hit) => hit.people.length === 1 && !hit.moving;

/** Whether a moment in the address is a hit's: its own, or `right`, which an earlier ranking gave it. */
const isMomentOf = (hit) => (moment) => moment === hit.moment || moment === hit.right;

const unsavedMark = (hit) => VERDICTS.find((verdict) => state.address.getAll(verdict).some(isMomentOf(hit)));

/** Return "right", "wrong" or undefined. */
export const markOf = (hit) => unsavedMark(hit) ?? storedVerdicts()?.by_moment[hit.moment];

/** Mark a hit "right" or "wrong", or with null take its mark back. Giving the same mark again changes nothing. */
export function setMark(hit, verdict) {
  if (verdict === "wrong") tick(hit, false);
  if (state.address.has("classifier") && !unsavedMark(hit))
    return storeVerdict(state.address.get("classifier"), hit.moment, verdict);
  if (verdict === unsavedMark(hit)) return;
  const others = (name) => state.address.getAll(name).filter((moment) => !isMomentOf(hit)(moment));
  const marks = { right: others("right"), wrong: others("wrong") };
  marks[verdict]?.push(hit.moment);
  navigate({ ...marks, "min-score": null });
}

async function saveClassifier(name) {
  const warning = `There is a classifier named “${name}” already. It would lose its examples, and keep its marks.`;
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

function saveForm() {
  const label = "Name of the classifier";
  const name = h("input", {
    "aria-label": label,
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
  return h("form", { onsubmit }, name, save);
}

function markButton(mark) {
  const title = `Take back “${mark.verdict}” for ${mark.film.name} at ${formatTime(mark.time, 1)}`;
  const attributes = { type: "button", title, onclick: () => setMark(mark, null) };
  return h(`button.${mark.verdict}`, attributes, thumbnail(mark), icon(mark.verdict));
}

/** Make the strip of marks. Its `draw(unsaved)` takes the marks of the server's reply to a search. */
export function marksBar() {
  const [count, explanation, list] = [h("strong"), h("span"), h(".marked")];
  const summary = h("p", {}, count, explanation);
  const forUnsaved = [
    saveForm(),
    button("plain", null, "Clear", () => navigate({ right: null, wrong: null })),
  ];
  const upload = uploadVerdictsButton("Upload verdicts", () => state.address.get("classifier"));
  const forStored = h(".chips", {}, downloadVerdictsButton(), upload);
  const element = h(".marks");
  let buttons = new Map();

  function drawButtons(marks) {
    const keyOf = ({ verdict, moment }) => verdict + moment;
    buttons = new Map(marks.map((mark) => [keyOf(mark), buttons.get(keyOf(mark)) ?? markButton(mark)]));
    fill(list, [...buttons.values()]);
  }

  function draw(unsaved) {
    const stored = unsaved.length ? null : storedVerdicts();
    const marks = stored?.latest ?? unsaved;
    const countOf = (verdict) =>
      stored?.counts[verdict] ?? marks.filter((mark) => mark.verdict === verdict).length;
    const effect = stored
      ? "A mark is stored at once, and overrules the score."
      : "The results learn from them.";
    fill(
      count,
      `${stored ? "Verdicts" : "Your marks"}: ${countOf("right")} right, ${countOf("wrong")} wrong`,
    );
    fill(explanation, effect, marks.length > 0 && " Click one to take it back.");
    drawButtons(marks);
    fill(element, summary, stored ? forStored : forUnsaved, marks.length > 0 && list);
    element.hidden = !stored && !marks.length;
  }

  return { element, draw };
}
