// One or two measures over time, with their latest values, or those under the pointer, above them.

import { fill, h } from "../dom.js";
import { compact } from "../format.js";
import { canvas, d3, legend } from "./canvas.js";

const HEIGHT = 150;
const MARGIN = { top: 8, right: 16, bottom: 22, left: 40 };
const SHORTEST_SECONDS = 300;
const clock = d3.time.format("%H:%M");

/** `series` maps a field of the samples to its name. */
export function timeline(title, unit, series) {
  const fields = Object.keys(series);
  const readout = h("div");
  const chart = canvas(`${title}, ${unit}, over time`, "img", draw);
  const element = h("div", h(".titled", h("h2", title, " ", h("small.muted", unit)), readout), chart);
  let samples = [];

  element.show = (latest) => {
    samples = latest;
    read(samples.at(-1));
    chart.redraw();
  };

  function read(sample) {
    const value = (field) => (typeof sample?.[field] === "number" ? compact(sample[field]) : "–");
    fill(readout, legend(fields.map((field, n) => [`series-${n}`, [h("b", value(field)), ` ${series[field]}`]])));
  }

  function draw(svg, width) {
    const { x, y } = scales(samples, fields, width);
    svg.attr("height", HEIGHT).selectAll("*").remove();
    axes(svg, x, y, width);
    fields.forEach((field, n) => plot(svg.append("g").attr("class", `series-${n}`), samples, field, x, y));
    const rule = svg.append("line").attr({ class: "rule", y1: MARGIN.top, y2: y(0), x1: -1, x2: -1 });
    svg.on("pointerleave", () => element.show(samples));
    svg.on("pointermove", () => {
      const time = x.invert(d3.mouse(svg.node())[0]) / 1000;
      const sample = samples.find((candidate) => candidate.time >= time) ?? samples.at(-1);
      if (sample) rule.attr({ x1: x(sample.time * 1000), x2: x(sample.time * 1000) });
      read(sample);
    });
  }

  return element;
}

function scales(samples, fields, width) {
  const end = samples.at(-1)?.time ?? Date.now() / 1000;
  const start = Math.min(samples[0]?.time ?? end, end - SHORTEST_SECONDS);
  const highest = d3.max(samples, (sample) => d3.max(fields, (field) => sample[field])) || 1;
  return {
    x: d3.time.scale().domain([start * 1000, end * 1000]).range([MARGIN.left, width - MARGIN.right]),
    y: d3.scale.linear().domain([0, highest]).nice(3).range([HEIGHT - MARGIN.bottom, MARGIN.top]),
  };
}

function axes(svg, x, y, width) {
  const times = d3.svg.axis().scale(x).ticks(4).tickFormat(clock).tickSize(0).tickPadding(8);
  const values = d3.svg.axis().scale(y).orient("left").ticks(3).tickFormat(compact).tickPadding(8);
  values.tickSize(MARGIN.left + MARGIN.right - width);
  svg.append("g").attr({ class: "axis", transform: `translate(0,${y(0)})` }).call(times);
  svg.append("g").attr({ class: "axis", transform: `translate(${MARGIN.left},0)` }).call(values);
}

function plot(group, samples, field, x, y) {
  const [at, height] = [(sample) => x(sample.time * 1000), (sample) => y(sample[field])];
  const isKnown = (sample) => typeof sample?.[field] === "number";
  const [area, line] = [d3.svg.area().y0(y(0)).y1(height), d3.svg.line().y(height)];
  group.append("path").attr({ class: "area", d: area.x(at).defined(isKnown)(samples) });
  group.append("path").attr({ class: "line", d: line.x(at).defined(isKnown)(samples) });
  const lone = samples.filter((sample, n) => isKnown(sample) && !isKnown(samples[n - 1]) && !isKnown(samples[n + 1]));
  group.selectAll("circle").data(lone).enter().append("circle").attr({ cx: at, cy: height, r: 2.5 });
}
