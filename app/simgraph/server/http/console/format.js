// Numbers and times as people read them.

const formatter = (options) => new Intl.NumberFormat("en", options).format;

export const count = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent" });
export const rate = formatter({ style: "percent", maximumSignificantDigits: 2 });
export const change = formatter({ style: "percent", maximumFractionDigits: 1, signDisplay: "exceptZero" });

const precise = formatter({ maximumSignificantDigits: 3 });
export const score = (value) => (value && Math.abs(value) < 1e-4 ? value.toExponential(1) : precise(value));

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 90) return `${seconds < 10 ? Math.max(0, +seconds.toFixed(1)) : count(seconds)} s`;
  if (seconds < 90 * 60) return `${count(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${count(seconds / 3600)} h` : `${count(seconds / 86400)} days`;
}

export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export function shortened(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

const ESCAPED = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const MEDIA = /^(pbs|video)\.twimg\.com|\/(photo|video)\/\d$|\.(jpe?g|png|gif|webp|mp4)$/i;

/** A post's text as its site would show it: without Twitter's escapes, and with short links. */
export function readableText(text) {
  const link = (_, address) => (MEDIA.test(address.split("?")[0]) ? "[media]" : shortened(address, 28));
  return text.replace(/&(amp|lt|gt);/g, (escape) => ESCAPED[escape]).replace(/https?:\/\/(?:www\.)?(\S+)/g, link);
}
