// Why a post is where it is in a user's feed. It is asked for only when opened.
import { get, ofUser } from "../api.js";
import { h } from "../dom.js";
import { duration, percent, plural, score } from "../format.js";
import { whyItChose } from "../models.js";
import { lookUp } from "../names.js";
import { table } from "./blocks.js";
import { joined, userLink } from "./people.js";
import { region } from "./states.js";

const MOST_BARS = 4;
// A weaker effect would be drawn as nothing. The numbers still have it.
const FAINTEST = 0.05;

/** `item` is the post in its `page`, and `parameters` are those of the request for that page. */
export function why(user, parameters, item, page) {
  const load = async () => {
    const found = await get(ofUser(user, "explanation"), { ...parameters, post: item.post });
    const users = [...item.because, ...found.paths.flatMap((path) => path.users)];
    return { ...page, ...found, because: item.because, content: page.names.post(item.post), names: await lookUp({ users }) };
  };
  const details = h("details.why", h("summary", "Why?"));
  const open = () => details.append(region(load, (found) => draw(parameters.model, found)));
  details.addEventListener("toggle", open, { once: true });
  return details;
}

function draw(model, found) {
  if (!found.shown) return h("p", `The post is no longer in this feed. ${found.detail}`);
  const effects = (EFFECTS[model] ?? wholeScore)(found);
  const drawn = new Set(effects.map(({ words }) => words));
  const rules = found.held_back.filter(({ detail }) => !drawn.has(detail));
  return [
    h("p", `${whyItChose(model)}, which puts it ${found.rank === 1 ? "first" : `in place ${found.rank}`}.`),
    bars("Raised by", "raised", effects.filter(({ strength }) => strength > 0)),
    bars("Lowered by", "lowered", effects.filter(({ strength }) => strength < 0)),
    rules.map(({ detail }) => h("p.held-back", detail)),
    h("details.numbers", h("summary", "The numbers"), numbers(model, found)),
  ];
}

// By model: what moved the post, each with a strength from -1 to 1.
const EFFECTS = {
  feed: ({ signals }) =>
    signals.flatMap(({ meaning, share, factor }) => {
      const words = asSentence(meaning);
      const raised = { words, strength: Math.max(share, 1 - 1 / factor) };
      // A signal that is present can still count for less here than it usually does.
      const less = share > 0 ? `${words} Here that counts for less than usual.` : words;
      return factor < 1 ? [raised, { words: less, strength: factor - 1 }] : [raised];
    }),
  simgraph: ({ paths, simgraph_score, names }) =>
    paths.map((path) => ({ words: pathInWords(path, names), strength: path.score / simgraph_score })),
  following: (found) => [...wholeScore(found), { words: age(found), strength: found.score - 1 }],
  trending: (found) => [
    { words: `It has ${plural(found.content.shares, "share")}.`, strength: strengthOf(found) },
    { words: "Older shares count for less.", strength: found.score / found.content.shares - 1 },
  ],
};

/** For a model whose score has no parts, the bar compares it with the best on the page. */
function wholeScore(found) {
  const accounts = joined(found.because.map((user) => userLink(found.names.user(user))));
  return [{ words: accounts.length ? ["The user's tie to ", accounts, "."] : "Its shares.", strength: strengthOf(found) }];
}

const strengthOf = ({ score: own, items }) => Math.min(own / Math.max(...items.map((item) => item.score)), 1);
const age = ({ score: own }) => `That was ${duration(3600 * (1 / own - 1))} ago.`;

function pathInWords({ users, act }, names) {
  const [neighbor, ...others] = users.map((user) => userLink(names.user(user)));
  const did = act === "like" ? "liked it." : "retweeted it.";
  if (!others.length) return [neighbor, ` has a similar taste, and ${did}`];
  return [others.pop(), ` ${did} It came by way of `, joined([...others.reverse(), neighbor], " and "), "."];
}

/** The server words a signal for the reader, and here it is about them. */
function asSentence(meaning) {
  const asObject = /\b(?<=(?:mentions|reaches|follows|before) )you\b/g;
  const words = meaning.replace(/\byour(s?)\b/g, "their$1").replace(asObject, "them").replace(/\byou\b/g, "they");
  return `${words[0].toUpperCase()}${words.slice(1)}${words.endsWith(".") ? "" : "."}`;
}

function bars(title, kind, effects) {
  const sized = effects.map(({ words, strength }) => ({ words, size: Math.abs(strength) }));
  const strongest = sized.sort((a, b) => b.size - a.size).slice(0, MOST_BARS);
  const felt = strongest.filter(({ size }, place) => size >= FAINTEST || (kind === "raised" && place === 0));
  const bar = ({ words, size }) => h("li", { "--share": Math.max(size, 0.02) }, words);
  return felt.length > 0 && [h("h3", title), h(`ul.effects.${kind}`, felt.map(bar))];
}

function numbers(model, { score: own, signals, paths, author_trust, names }) {
  const part = (share) => (share >= 0.005 ? percent(share) : "");
  const factor = (value) => (Math.abs(value - 1) >= 0.005 ? `× ${score(value)}` : "");
  const rows = signals.map((one) => [asSentence(one.meaning), part(one.share), factor(one.factor)]);
  const felt = rows.filter(([, ...cells]) => cells.some(Boolean));
  return [
    h("p", `Its score is ${score(own)}. Scores compare only within one page.`),
    author_trust !== null && h("p", `Its author's trust is ${percent(author_trust)}.`),
    felt.length > 0 && table(["Signal", "Part of the sum", "Then multiplied"], felt),
    model === "simgraph" && table(["Way", "Adds"], paths.map((path) => [pathInWords(path, names), score(path.score)])),
  ];
}
