// What an empty library shows, with the choice of its estimator.

import { call } from "../api.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { resource } from "../resource.js";
import { NAMED_POSES } from "../skeleton.js";
import { poseIcon } from "../stickman.js";
import { state, update, whenChanged } from "../store.js";
import { addFolder } from "./folders.js";

const PARADE = ["walking", "hips", "arabesque", "star", "tree", "warrior", "running"];
const FOLDER = "/"; // stands for "a folder" in the list; no estimator can have this name
const ESTIMATORS = {
  neural: "Fast. It may miss people who are small, hidden or turned away.",
  rtmpose: "Networks for crowds and whole bodies, downloaded from Hugging Face on first use.",
  pictorial: "A classical method for the upper body. It is slow.",
  poselet: "A classical method that is built on the pictorial one. It is slow.",
  [FOLDER]: "A folder of ONNX networks, described by its estimator.toml.",
};

const estimatorNames = resource("estimator_names");

function estimatorChoice() {
  const list = h("select.chip", { onchange: () => choose(list.value === FOLDER ? path.value : list.value) });
  const label = "Folder of the estimator";
  const path = h("input", {
    "aria-label": label,
    placeholder: "Paste its path",
    onchange: () => choose(path.value),
  });
  const description = h("p.hint", { role: "status" });

  async function choose(name) {
    const chosen = { name };
    update({ estimator: chosen });
    const error =
      name &&
      (await call("check_estimator", { name }).then(
        () => null,
        (error) => error,
      ));
    if (error && state.estimator === chosen) update({ estimator: { name, error } });
  }

  const drawList = whenChanged((names = [state.status.estimator]) => {
    const chosen = list.value;
    fill(
      list,
      [...names, FOLDER].map((name) => h("option", { value: name }, name === FOLDER ? "A folder…" : name)),
    );
    list.value = chosen || state.status.estimator;
  });

  return {
    element: h(".estimator", {}, h(".chips", {}, h("label", {}, "Pose estimator", list), path), description),
    draw() {
      drawList(estimatorNames.get().value);
      const error = state.estimator?.error;
      path.hidden = list.value !== FOLDER;
      const text = `${ESTIMATORS[list.value] ?? "From a plug-in."} A library keeps the one that it starts with.`;
      fill(description, error?.message ?? text).classList.toggle("failure", Boolean(error));
    },
  };
}

export function welcome() {
  const poses = PARADE.flatMap((name) => NAMED_POSES.filter((pose) => pose.name === name));
  const figures = poses.map(({ points }) => poseIcon(points.map(([x, y]) => [x, y, 0, 1])));
  const estimator = estimatorChoice();
  const start = button("primary", "folder", "Choose a folder", () => addFolder());
  const element = h(
    "section.welcome",
    {},
    h(".parade", {}, figures),
    h("h1", {}, "Find every moment in which somebody stands a given way"),
    h(
      "p",
      {},
      "Start with a folder of films or pictures. They stay where they are, and never leave this computer.",
    ),
    start,
    estimator.element,
  );
  return {
    element,
    draw() {
      estimator.draw();
      start.disabled = Boolean(state.estimator && (state.estimator.error || !state.estimator.name));
    },
  };
}
