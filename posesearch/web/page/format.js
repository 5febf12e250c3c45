// Numbers, times and moments as text, and back.

export const plural = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.095 ? 1 : 0)}%`;

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A server's message as a sentence. One that starts with a path keeps its spelling. */
export const sentence = (text) => `${/^[a-z]+ /.test(text) ? capitalize(text) : text}.`;

export const poseName = (name) => capitalize(name.replace(/(?<=\w\w)-/g, " "));

/** Join those of some texts that are not empty, false or null. */
export const joinDetails = (...texts) => texts.flat().filter(Boolean).join(" · ");

/** A time in a film as [h:]m:ss, with some decimals. */
export function formatTime(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** The seconds in "83.5", "1:23.5" or "0:01:23,5", as in a REF; NaN for any other text. */
export function parseTime(text) {
  const parts = text.trim().replace(",", ".").split(":");
  const isTime =
    /^(\d+:){0,2}(\d+\.?\d*|\.\d+)$/.test(parts.join(":")) && parts.slice(1).every((part) => part < 60);
  return isTime ? parts.reduce((sum, part) => sum * 60 + Number(part), 0) : NaN;
}

/** A length of time: "2.5 s", "45 s", "2 min 29 s" or "1 h 12 min". */
export function formatDuration(seconds) {
  if (seconds < 59.5) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const [count, large, small] =
    seconds < 3599.5 ? [Math.round(seconds), "min", "s"] : [Math.round(seconds / 60), "h", "min"];
  return `${Math.floor(count / 60)} ${large}${count % 60 ? ` ${count % 60} ${small}` : ""}`;
}

/** A moment is a REF with a film's key in place of its path: KEY@TIME[-TIME]#N[+M]. */
export const formatMoment = (key, times, numbers) =>
  `${key}@${times.map((seconds) => seconds.toFixed(3)).join("-")}#${numbers.join("+")}`;

/** Return `{ key, time, range, numbers }`, or null. People are numbered at `time`, the middle of a range. */
export function parseMoment(text) {
  const [, key, when, who] = text?.match(/^([^@]+)@([^#]+)(?:#(.*))?$/) ?? [];
  const times = when?.split("-").map(parseTime);
  if (!times || times.some(Number.isNaN)) return null;
  const range = times.length > 1 ? times : null;
  return { key, time: (times[0] + times.at(-1)) / 2, range, numbers: who?.split("+").map(Number) ?? [] };
}
