// The entry point of a saved page, which has no kernel.

import { getElement } from "./dom.js";
import { StepperView } from "./view.js";

const snapshot = JSON.parse(getElement(document, "#snapshot").textContent);
new StepperView(getElement(document, "main"), snapshot).root.focus();
