// The entry point in a notebook. Its default export is a `Frontend` of widgets/loader.js.

import { Connection } from "./connection.js";
import { StepperView } from "./view.js";

/** @import { Channel } from "./types.js" */

/** @param {{model: Channel, el: HTMLElement, signal: AbortSignal, showFallback(): void}} context */
function render({ model, el, signal, showFallback }) {
  const connection = new Connection(model);
  const view = new StepperView(el, connection.snapshot, connection);
  view.root.addEventListener("kmeans-error", showFallback);
  signal.addEventListener("abort", () => view.close());
}

export default { render };
