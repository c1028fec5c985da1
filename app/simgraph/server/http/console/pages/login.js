import { logInWithKey } from "../api.js";
import { fill, h } from "../dom.js";
import { field, heading } from "../parts/blocks.js";
import { prose } from "../parts/states.js";

export function loginPage(notice, onSuccess) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const message = h("p.problem", { role: "alert" }, notice && prose(notice));

  function submit(event) {
    event.preventDefault();
    logInWithKey(input.value.trim()).then(onSuccess, (problem) =>
      fill(message, prose(problem.status === 401 ? "The server does not know this key." : problem.message)),
    );
  }

  return h(
    "form.card.login",
    { onsubmit: submit },
    h("img", { src: "static/console/icon.svg", alt: "", width: 44, height: 44 }),
    heading("Log in", prose("Open the link that `simadmin serve` printed, or give an API key.")),
    field("API key", input),
    message,
    h("button.primary", "Log in"),
  );
}
