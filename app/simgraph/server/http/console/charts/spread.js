// A post in the middle, its sharers around it, and the users whom they reach in rings beyond.

import { fill, h } from "../dom.js";
import { count, plural, score, shortened } from "../format.js";
import { canvas, d3, legend } from "./canvas.js";

const RINGS = [0, 0.3, 0.66, 1];
const LARGEST = 640;
const NARROWEST_WITH_LABELS = 520;
const MOVE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 600;
const KINDS = [
  ["shared", "sharer"],
  ["supposed", "supposed sharer"],
  ["reached", "score, by area"],
  ["risen", "up by over 5%"],
];

export function spreadChart(onPick) {
  const chart = canvas("The post's sharers, and the users one and two SIMILAR edges away", "img", draw);
  const caption = h("p.muted");
  const element = h("div", caption, chart, legend(KINDS));
  let nodes = [];

  element.show = (spread, names) => {
    nodes = spread.nodes.map((node) => ({ ...node, ...names.user(node.user) }));
    const totals = `${plural(spread.sharers, "sharer")} and ${plural(spread.reached, "user")} with a score`;
    fill(caption, `${totals}. ${count(nodes.length)} are drawn, each joined to whoever passes on the most.`);
    chart.redraw();
  };

  function draw(svg, width) {
    const size = Math.min(width, LARGEST);
    const hasLabels = size >= NARROWEST_WITH_LABELS;
    const radius = size / 2 - (hasLabels ? 84 : 14);
    svg.attr({ height: size, viewBox: `${-width / 2} ${-size / 2} ${width} ${size}` }).classed("bare", !hasLabels);
    const layers = svg.selectAll("g.layer").data(["rings", "edges", "nodes"]);
    layers.enter().append("g").attr("class", (name) => `layer ${name}`);
    arrange(nodes, radius);
    drawRings(svg.select(".rings"), radius);
    drawEdges(svg.select(".edges"), nodes);
    drawNodes(svg.select(".nodes"), nodes, hasLabels ? 11 : 8, onPick);
  }

  return element;
}

function arrange(nodes, radius) {
  const post = { user: null };
  const children = (parent) => nodes.filter((node) => node.via === parent.user);
  const tree = d3.layout.tree().size([360, 1]).children(children).separation((a) => 1 / (RINGS[a.depth] || 1));
  for (const node of tree.nodes(post)) node.y = RINGS[node.depth] * radius;
}

function kindOf({ hops, score: now, before }) {
  if (hops === 0) return before < 1 ? "supposed" : "shared";
  return now > before * 1.05 ? "risen" : "reached";
}

function drawRings(layer, radius) {
  const rings = layer.selectAll("circle").data(RINGS);
  rings.enter().append("circle").classed("origin", (ring) => ring === 0);
  rings.attr("r", (ring) => ring * radius || 9);
}

function drawEdges(layer, nodes) {
  const curve = d3.svg.diagonal.radial().projection(({ x, y }) => [y, (x * Math.PI) / 180]);
  const path = (node) => curve({ source: node.hops ? node.parent : { x: node.x, y: 0 }, target: node });
  const edges = layer.selectAll("path").data(nodes, (node) => node.user);
  edges.exit().remove();
  edges.enter().append("path").attr("d", path);
  edges.attr("class", kindOf).transition().duration(MOVE_MS).attr("d", path);
}

function drawNodes(layer, nodes, largest, onPick) {
  const highest = d3.max(nodes, (node) => (node.hops ? node.score : 0)) || 1;
  const radiusOf = (node) => (node.hops ? Math.max(largest * Math.sqrt(node.score / highest), 2.5) : largest * 0.6);
  const place = ({ x, y }) => `rotate(${x - 90}) translate(${y})`;
  const marks = layer.selectAll("g").data(nodes, (node) => node.user);
  marks.exit().remove();
  const added = marks.enter().append("g").attr("transform", place);
  added.append("circle").attr("r", radiusOf);
  added.append("text").attr("dy", "0.32em");
  added.append("title");
  marks.attr("class", kindOf).on("click", (node) => node.hops && onPick(node));
  marks.select("title").text((node) => `${node.handle}: ${node.hops ? score(node.score) : "shares it"}`);
  marks.select("text").text((node) => shortened(node.handle, 12)).attr({
    "text-anchor": (node) => (node.x < 180 ? "start" : "end"),
    transform: (node) => `translate(${radiusOf(node) + 4})${node.x < 180 ? "" : " rotate(180)"}`,
  });
  marks.transition().duration(MOVE_MS).attr("transform", place).select("circle").attr("r", radiusOf);
}
