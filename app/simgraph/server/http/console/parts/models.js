// The choice of a model, with what the chosen one does.
import { fill, h } from "../dom.js";
import { whatItDoes } from "../models.js";
import { select } from "./blocks.js";

export function modelChooser(models, chosen, attributes) {
  const [control, description] = [select(models, chosen, attributes), h("p.muted")];
  const describe = () => fill(description, whatItDoes(control.value));
  control.addEventListener("change", describe);
  return [control, describe()];
}
