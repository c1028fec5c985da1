// A job's report. It is a page of its own, shown in a frame where no script can run.

import { get } from "../api.js";
import { h } from "../dom.js";
import { heading } from "../parts/blocks.js";
import { region } from "../parts/states.js";

export function reportPage({ id }) {
  return region(() => get(`v1/jobs/${encodeURIComponent(id)}/report`), draw);
}

function draw(report) {
  const onload = ({ target }) => (target.contentDocument.documentElement.innerHTML = report);
  const save = () => {
    const href = URL.createObjectURL(new Blob([report], { type: "text/html" }));
    h("a", { href, download: "simgraph-report.html" }).click();
    URL.revokeObjectURL(href);
  };
  const back = h("a", { href: "#/jobs" }, "Back to jobs");
  return [
    heading("Report", back, h("button", { type: "button", onclick: save }, "Save")),
    h("iframe.report", { title: "Report", sandbox: "allow-same-origin", src: "static/console/frame.html", onload }),
  ];
}
