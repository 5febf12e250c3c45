// The audit view: judging a random sample frame by frame, and then the report.
//
// The judge sees no score and no stickman, and no figures until they ask for them or have finished.

import { navigate, restoreScroll, searchFields } from "../address.js";
import { call } from "../api.js";
import { button, emptyState, loadingState } from "../controls.js";
import { showError } from "../dialogs.js";
import { fill, h, onKeys } from "../dom.js";
import { joinDetails, plural } from "../format.js";
import { resource } from "../resource.js";
import { changeLibrary } from "../status.js";
import { state, update, whenChanged } from "../store.js";
import { exactPercent, intervalBar, intervalText } from "./intervals.js";

const ANSWERS = { right: ["Y", "Yes"], wrong: ["N", "No"], unsure: ["U", "Unsure"] };
const FIGURES = {
  precision: ["Precision", "of the counted time shows the pose"],
  recall: ["Recall", "of the pose’s time is counted"],
  share: ["Corrected share", "of the time in view shows the pose"],
};
const [PICTURES_AHEAD, PICTURES_KEPT, MAX_SAMPLE] = [2, 12, 2000];

const audits = resource("audit");
const pictures = new Map(); // by moment: `{ image }`, `{ error, revision }`, or `{}` while it loads
let writes = Promise.resolve(); // answers are stored in the order in which they were given

function auditRequest() {
  const sample = state.address.has("sample") ? { sample: state.address.get("sample") } : {};
  return { address: searchFields("min-score"), ...sample };
}

/** The page's own part of this audit: answers that the server's reply may still lack, and where the user is. */
function judging() {
  const key = JSON.stringify(auditRequest());
  return state.judging?.key === key
    ? state.judging
    : { key, given: {}, unsent: 0, place: null, wantsReport: false };
}

const changeJudging = (changes) => update({ judging: { ...judging(), ...changes } });

/** Return the server's audit, its questions with the latest answers, and the place of the one to show or -1. */
function currentAudit() {
  const { value, error, isLoading, previous } = audits.get(auditRequest());
  const { key, given, unsent, place, wantsReport } = judging();
  const audit = value ?? (JSON.stringify(previous?.request) === key ? previous.value : null);
  if (value && !unsent && Object.keys(given).length) changeJudging({ given: {} });
  const questions =
    audit?.questions.map(({ moment, answer }) => ({ moment, answer: given[moment] ?? answer })) ?? [];
  const at = wantsReport ? -1 : questions[place] ? place : questions.findIndex(({ answer }) => !answer);
  return { audit, error, questions, at, isBusy: Boolean(isLoading || unsent) };
}

function picture(moment) {
  const known = pictures.get(moment);
  if (known && (!known.error || known.revision === state.revision)) return known;
  const { revision } = state;
  pictures.set(moment, { ...known, revision });
  if (pictures.size > PICTURES_KEPT) pictures.delete(pictures.keys().next().value);
  call("audit_picture", { moment })
    .catch((error) => ({ error, revision }))
    .then((reply) => {
      pictures.set(moment, reply);
      update();
    });
  return known ?? {};
}

/** A frame that cannot be seen can only be answered as unsure. */
const canAnswer = ({ image, error }, answer) => Boolean(image || (error && answer === "unsure"));

function giveAnswer(answer) {
  const { questions, at } = currentAudit();
  const moment = questions[at]?.moment;
  if (!moment || !canAnswer(picture(moment), answer)) return;
  const [request, { key, given, unsent }] = [auditRequest(), judging()];
  changeJudging({ given: { ...given, [moment]: answer }, unsent: unsent + 1, place: null });
  writes = writes
    .then(() => changeLibrary("judge", { ...request, moment, answer }))
    .catch(showError)
    .then(() => judging().key === key && changeJudging({ unsent: Math.max(judging().unsent - 1, 0) }));
}

function goBack() {
  const { questions, at } = currentAudit();
  const from = at < 0 ? questions.findLastIndex(({ answer }) => answer) + 1 : at;
  changeJudging({ place: Math.max(from - 1, 0), wantsReport: false });
}

function figuresTable(report) {
  const line = ([name, [title, meaning]]) =>
    report[name] &&
    h(
      "tr",
      {},
      h("th", { scope: "row" }, title, h("p.details", {}, meaning)),
      h("td.share", {}, exactPercent(report[name].value)),
      h("td.plot", {}, intervalBar(report[name].value, report[name], 1)),
      h("td", {}, intervalText(report[name])),
    );
  const head = h("tr", {}, h("td"), h("th", {}, "Estimate"), h("td.plot"), h("th", {}, "95% interval"));
  return h("table.figures", {}, h("thead", {}, head), h("tbody", {}, Object.entries(FIGURES).map(line)));
}

function reportOf(audit) {
  const { judged, sample, unsure, counted_share, methods, earlier } = audit;
  const basis = `The count’s own share is ${exactPercent(counted_share)}. You judged ${plural(judged, "frame")}${unsure ? `, ${unsure} of them as unsure` : ""}.`;
  const larger = () => navigate({ sample: Math.min(2 * sample, MAX_SAMPLE) });
  const canGrow = judged === sample && sample < Math.min(audit.frames, MAX_SAMPLE);
  return [
    h("p", {}, basis),
    audit.share
      ? figuresTable(audit)
      : h("p.hint", {}, "There are no figures until every range of scores has a yes or a no."),
    h("p.hint", {}, joinDetails(Object.entries(methods).map((each) => each.join(" ")))),
    h(
      ".chips",
      {},
      judged < sample &&
        button("primary", null, "Go on judging", () => changeJudging({ wantsReport: false })),
      canGrow && button("quiet", "add", "Judge more, for narrower intervals", larger),
      judged > 0 && button("quiet", "back", "Back to the last frame", goBack),
    ),
    earlier?.share && [
      h("h2", {}, `The audit of ${earlier.date}`),
      h("p.hint", {}, "It had another classifier, other films or other options."),
      figuresTable(earlier),
    ],
  ];
}

function questionPanel() {
  const keyed = (key, text, onclick) =>
    h("button.quiet", { type: "button", "data-repeats": key === "←", onclick }, h("kbd", {}, key), text);
  const buttons = Object.entries(ANSWERS).map(([answer, [key, text]]) => [
    answer,
    keyed(key, text, () => giveAnswer(answer)),
  ]);
  const [back, frame, image] = [
    keyed("←", "Back", goBack),
    h(".frame"),
    h("img", { alt: "The frame to judge" }),
  ];
  const [progress, prompt] = [h("progress", { "aria-label": "Judged" }), h("h2")];
  const element = h(
    ".question",
    {},
    progress,
    prompt,
    frame,
    h(
      ".chips",
      {},
      back,
      buttons.map(([, each]) => each),
    ),
  );

  const drawPicture = whenChanged((source, error) => {
    if (source) image.src = source;
    fill(
      frame,
      source ? image : error ? emptyState("This frame cannot be shown", error.message) : loadingState(""),
    );
  });

  function draw(name, questions, at) {
    const shown = picture(questions[at].moment);
    const coming = questions.slice(at + 1).filter(({ answer }) => !answer);
    for (const { moment } of coming.slice(0, PICTURES_AHEAD)) picture(moment);
    drawPicture(shown.image, shown.error);
    fill(prompt, `Frame ${at + 1} of ${questions.length}: does the marked person show “${name}”?`);
    [progress.max, progress.value] = [questions.length, questions.filter(({ answer }) => answer).length];
    for (const [answer, each] of buttons) {
      each.disabled = !canAnswer(shown, answer);
      each.ariaPressed = questions[at].answer === answer;
    }
    back.disabled = at === 0;
  }
  return { element, draw };
}

export function auditView() {
  const [title, question, report] = [h("h1"), questionPanel(), h(".report")];
  const remark = h("p.remark", {}, "Your answers are stored at once, and train nothing.");
  const showReport = button("quiet", null, "Figures so far", () =>
    changeJudging({ wantsReport: true, place: null }),
  );
  const leave = button("quiet", "back", "Back to the rates", () => navigate({ view: null, show: "rates" }));
  const header = h("header", {}, h(".titles", {}, title, remark), showReport, leave);
  const element = h(".page.audit", {}, header);

  // A key that is held down must not answer for frames that nobody has seen.
  const once = (action) => (event) => event.repeat || action();
  const answerKeys = Object.entries(ANSWERS).map(([answer, [key]]) => [
    key.toLowerCase(),
    once(() => giveAnswer(answer)),
  ]);
  const keys = { ...Object.fromEntries(answerKeys), ArrowLeft: goBack };
  // Other views use the same keys, so these are taken only while this one is open.
  const isOpen = () => element.isConnected && !document.querySelector("dialog");
  onKeys(document, new Proxy(keys, { get: (_, key) => isOpen() && keys[key] }));

  const drawReport = whenChanged((audit, error) => {
    if (error)
      fill(
        report,
        emptyState("This cannot be audited", error.message, button("quiet", null, "Try again", audits.retry)),
      );
    else fill(report, audit ? reportOf(audit) : loadingState("Going through every frame of every film…"));
  });

  function draw() {
    const { audit, error, questions, at, isBusy } = currentAudit();
    const isJudging = !error && at >= 0;
    fill(title, joinDetails("Audit", state.address.get("classifier")));
    document.title = `${title.textContent} · posesearch`;
    element.ariaBusy = isBusy;
    showReport.hidden = !isJudging;
    if (isJudging) question.draw(audit.name, questions, at);
    else drawReport(isBusy ? null : audit, error);
    fill(element, header, isJudging ? question.element : report);
    restoreScroll();
  }

  return { element, draw };
}
