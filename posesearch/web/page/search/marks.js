// Marking hits right or wrong. The server learns from the marks in the address.

import { address, ask, go } from "../address.js";
import { call } from "../api.js";
import { button } from "../controls.js";
import { complain, confirmed, notify } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { refreshStatus, status } from "../status.js";
import { still } from "../stills.js";
import { clock } from "../words.js";

const without = (verdict, ...moments) => address.getAll(verdict).filter((each) => !moments.includes(each));

/** Marking a hit right a second time takes the mark back. */
export function mark(hit, verdict) {
  const marks = { right: without("right", hit.moment, hit.right), wrong: without("wrong", hit.moment) };
  const isRepeat = verdict === "right" && marks.right.length < address.getAll("right").length;
  if (!isRepeat) marks[verdict].push(hit.moment);
  go({ ...marks, "min-score": null });
}

async function save(name) {
  const replacing = `There is a classifier named “${name}” already. Its examples would be lost.`;
  const isOther = status.classifiers.includes(name) && name !== address.get("classifier");
  if (isOther && !(await confirmed("Replace the classifier?", replacing, "Replace"))) return;
  await call("save_classifier", { address: String(address), name });
  await refreshStatus();
  ask({ classifier: name });
  notify(`Saved “${name}”. The command line can use it too.`);
}

export function marksBar() {
  const list = h(".marked");
  const name = h("input", {
    "aria-label": "Name of the classifier",
    placeholder: "Name this pose",
    required: true,
    maxlength: 80,
  });
  const onsubmit = (event) => (event.preventDefault(), save(name.value.trim()).catch(complain));
  const element = h(
    ".marks",
    { hidden: true },
    h("p", {}, h("strong", {}, "Learning from your marks"), "Click one to take it back."),
    list,
    h("form", { onsubmit }, name, h("button.quiet", {}, "Save as classifier")),
    button("plain", null, "Clear", () => go({ right: null, wrong: null })),
  );
  let shown = "";

  function show(marks) {
    const now = String(marks.map(({ verdict, moment }) => verdict + moment));
    if (now === shown) return;
    if (element.hidden) name.value = address.get("classifier") ?? "";
    [shown, element.hidden] = [now, !marks.length];
    fill(
      list,
      marks.map((each) => {
        const title = `Take back “${each.verdict}” for ${each.film.name} at ${clock(each.time, 1)}`;
        const onclick = () => go({ [each.verdict]: without(each.verdict, each.moment) });
        return h(
          `button.${each.verdict}`,
          { type: "button", title, onclick },
          still(each),
          icon(each.verdict),
        );
      }),
    );
  }

  return { element, show };
}
