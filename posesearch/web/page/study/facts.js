// Facts about films: adding them in the library view, and narrowing a search by them.

import { navigate } from "../address.js";
import { button, iconButton } from "../controls.js";
import { dialog, notify, showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { resource } from "../resource.js";
import { download } from "../search/exports.js";
import { changeLibrary } from "../status.js";
import { state, whenChanged } from "../store.js";
import { chooseFormat } from "./formats.js";

const MAX_UNMATCHED = 200; // rows that are listed
const SIGNS = {
  "=": "is",
  "!=": "is not",
  ">=": "is at least",
  "<=": "is at most",
  ">": "is above",
  "<": "is below",
};
const POSE_FORMATS = [
  [".csv", "Spreadsheet", "A row for each person in each frame, with joints and angles"],
  [".json", "OpenPose JSON", "An object for each frame"],
];

const facts = resource("facts");

/** The columns of facts, as `{ name, films, values, has_numbers }`; null until they are first known. */
export function factColumns() {
  const { value, previous } = facts.get();
  return value ?? previous?.value ?? null;
}

async function tag(file) {
  const { tagged, columns, unmatched } = await changeLibrary("tag", file);
  const outcome = tagged ? `${plural(tagged, "file")} got ${columns.join(", ")}.` : "No film got any fact.";
  if (!unmatched.length) return notify(outcome);
  const lines = unmatched.slice(0, MAX_UNMATCHED).map((line) => h("li", {}, line));
  dialog(
    "medium",
    `No film for ${plural(unmatched.length, "row")}`,
    h("p", {}, outcome),
    h("ul.unmatched.scrolling", {}, lines),
  );
}

/** Make a button that asks for a spreadsheet of films and stores its facts. */
export function addFactsButton(kind) {
  function onchange() {
    if (input.files.length) tag(input.files[0]).catch(showError);
    input.value = "";
  }
  const input = h("input", {
    type: "file",
    accept: ".csv,.tsv,.txt",
    hidden: true,
    "aria-label": "Table of facts",
    onchange,
  });
  return [button(kind, "add", "Add facts from a CSV file", () => input.click()), input];
}

export const factsTableButton = (kind) =>
  button(kind, "export", "Table of films to fill in", () => download("facts_table", {}, "the films"));

async function exportPoses() {
  const suffix = await chooseFormat("Export the poses of all films", POSE_FORMATS);
  if (suffix) await download("poses", { suffix }, "the poses");
}

/** Make the library view's row of facts. */
export function factsRow() {
  const actions = [
    addFactsButton("chip"),
    factsTableButton("chip"),
    button("chip", "export", "Export poses", exportPoses),
  ];
  const [heading, names] = [h("h3", {}, "Facts"), h("span.details")];
  const element = h(".chips.classifiers.facts", {}, heading, names, actions);
  function draw() {
    element.hidden = !state.status.files;
    const columns = factColumns() ?? [];
    fill(names, columns.map(({ name, films }) => `${name} (${plural(films, "file")})`).join(", "));
    names.hidden = !columns.length;
  }
  return { element, draw };
}

const conditions = () => state.address.getAll("where");

function askCondition(columns) {
  const option = (value, text = value) => h("option", { value }, text);
  const suggestions = h("datalist", { id: "fact-values" });
  const suggest = () =>
    fill(
      suggestions,
      columns[column.selectedIndex].values.map((value) => option(value)),
    );
  const column = h(
    "select.chip",
    { "aria-label": "Fact", onchange: suggest },
    columns.map(({ name }) => option(name)),
  );
  const sign = h(
    "select.chip",
    { "aria-label": "Comparison" },
    Object.entries(SIGNS).map((each) => option(...each)),
  );
  const value = h("input", { "aria-label": "Value", list: suggestions.id, autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    element.close();
    navigate({ where: [...new Set([...conditions(), `${column.value}${sign.value}${value.value.trim()}`])] });
  }
  const submit = h("button.primary", { type: "submit" }, "Apply");
  const element = dialog(
    "medium",
    "Only films whose",
    h("form.condition", { onsubmit }, column, sign, value, suggestions, submit),
  );
  suggest();
  value.focus();
}

/** Make the search option that narrows by facts: a chip for each condition, and a button for another. */
export function whereControl() {
  const add = button("chip", "add", "Filter by a fact", () => askCondition(factColumns()));
  const element = h(".conditions");
  const without = (condition) => navigate({ where: conditions().filter((each) => each !== condition) });
  const chip = (condition) =>
    h(
      "span.chip.split.set",
      {},
      h("span.name", {}, condition),
      iconButton("wrong", `Remove ${condition}`, () => without(condition)),
    );
  const drawChips = whenChanged(() => fill(element, conditions().map(chip), add));
  function draw() {
    drawChips(JSON.stringify(conditions()));
    add.hidden = !factColumns()?.length;
  }
  return { element, draw };
}
