// Communities as circles, by size, that their ties pull together.

import { h } from "../dom.js";
import { plural, shortened } from "../format.js";
import { canvas, d3 } from "./canvas.js";

const TICKS = 300;
const MOST_TIES = 60;
// The part of the map that the circles cover.
const COVER = 0.2;

export function communityMap(bubbles, links, onPick) {
  const chart = canvas("Communities and the ties between them", "group", draw);
  const element = h("div", chart, h("p.muted", "A circle's area is its members; a line's width is the ties across."));
  let chosen;

  element.choose = (id) => {
    chosen = id;
    const svg = d3.select(chart);
    svg.selectAll(".bubble").attr("aria-pressed", (node) => node.id === id);
    const isChosen = ({ source, target }) => source.id === id || target.id === id;
    svg.selectAll(".tie").classed("chosen", isChosen).sort((a, b) => isChosen(a) - isChosen(b));
  };

  function draw(svg, width) {
    const height = width < 520 ? 420 : 500;
    const { nodes, ties } = arrange(bubbles, links, width, height);
    svg.attr("height", height).selectAll("*").remove();
    drawTies(svg, ties);
    drawBubbles(svg, nodes, onPick);
    element.choose(chosen);
  }

  return element;
}

/** Starts from a spiral and draws no random number, so the map is the same on every visit. */
function arrange(bubbles, links, width, height) {
  const areaOfOne = (COVER * width * height) / d3.sum(bubbles, (bubble) => bubble.size);
  const nodes = bubbles.map((bubble, n) => ({
    ...bubble,
    r: Math.min(Math.max(Math.sqrt((areaOfOne * bubble.size) / Math.PI), 12), width / 4),
    x: width / 2 + 40 * Math.sqrt(n) * Math.cos(n * 2.4),
    y: height / 2 + 40 * Math.sqrt(n) * Math.sin(n * 2.4),
  }));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const shown = links.filter(({ source, target }) => byId.has(source) && byId.has(target));
  const strongest = d3.max(shown, (link) => link.weight);
  const ties = shown
    .map((tie) => ({ source: byId.get(tie.source), target: byId.get(tie.target), pull: tie.weight / strongest }))
    .sort((a, b) => b.pull - a.pull)
    .slice(0, MOST_TIES);
  const force = d3.layout.force().nodes(nodes).links(ties).size([width, height]).gravity(0.1);
  force.charge((node) => -node.r * 40).linkStrength((tie) => tie.pull * 0.4);
  force.linkDistance(({ source, target }) => source.r + target.r + 50).start();
  for (let tick = 0; tick < TICKS; tick++) force.tick();
  force.stop();
  stretch(nodes, "x", width);
  stretch(nodes, "y", height);
  for (let round = 0; round < 50; round++) separate(nodes, width, height);
  return { nodes, ties };
}

function stretch(nodes, axis, length) {
  const [low, high] = d3.extent(nodes, (node) => node[axis]);
  const scale = d3.scale.linear().domain([low - 1, high + 1]).range([length * 0.14, length * 0.86]);
  for (const node of nodes) node[axis] = scale(node[axis]);
}

function separate(nodes, width, height) {
  for (const node of nodes) {
    for (const other of nodes) {
      const distance = Math.hypot(node.x - other.x, node.y - other.y);
      const overlap = node.r + other.r + 14 - distance;
      if (!distance || overlap <= 0) continue;
      node.x += ((node.x - other.x) * overlap) / distance / 2;
      node.y += ((node.y - other.y) * overlap) / distance / 2;
    }
    node.x = Math.min(Math.max(node.x, node.r + 3), width - node.r - 3);
    node.y = Math.min(Math.max(node.y, node.r + 3), height - node.r - 3);
  }
}

function drawTies(svg, ties) {
  svg.selectAll(".tie").data(ties).enter().append("path").attr({
    class: "tie",
    d: ({ source, target }) => `M${source.x},${source.y}L${target.x},${target.y}`,
    "stroke-width": (tie) => 0.5 + 7 * tie.pull,
  });
}

function drawBubbles(svg, nodes, onPick) {
  const label = (node) => `${node.name}: ${plural(node.size, "member")}`;
  const marks = svg.selectAll(".bubble").data(nodes).enter().append("g");
  marks.attr({ class: "bubble", role: "button", tabindex: 0, "aria-label": label });
  marks.attr("transform", ({ x, y }) => `translate(${x},${y})`).style("--hue", (node) => 260 + node.id * 137.5);
  marks.on("click", onPick).on("keydown", (node) => {
    if (!["Enter", " "].includes(d3.event.key)) return;
    d3.event.preventDefault();
    onPick(node);
  });
  marks.append("circle").attr("r", (node) => node.r);
  marks.append("title").text(label);
  const lines = marks.selectAll("text").data(linesInside).enter().append("text");
  lines.text((line) => line.words).attr({ y: (line) => line.y, dy: "0.35em" });
}

function linesInside({ name, r }) {
  const terms = r < 20 ? [] : name.split(/[,;:] /).slice(0, r < 36 ? 1 : 3);
  const [letters, middle] = [Math.floor(r / 3.7), (terms.length - 1) / 2];
  return terms.map((term, n) => ({ words: shortened(term, letters), y: 15 * (n - middle) }));
}
