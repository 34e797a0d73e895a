// The `_esm` of every ChannelView. It is part of the state that a reloaded page requests, and
// anywidget allows it 2 s to load, so it is small and has no imports. Comments must be whole lines.

/**
 * The model of channel.py. An attribute is undefined until Python has pushed it.
 * @typedef {object} Channel
 * @property {((name: "attribute_names") => string[]) & ((name: string) => string | undefined)} get
 * @property {(event: string, listener: () => void) => void} on
 * @property {(event: string, listener: () => void) => void} off
 * @property {(message: object) => void} send
 */

/**
 * @typedef {object} Manager
 * @property {boolean} [isDisposed]
 * @property {(id: string) => boolean} has_model
 * @property {(id: string) => Promise<Channel>} get_model
 * @property {(model: Channel) => Promise<View>} create_view
 */

/**
 * The default export of a channel's code. `model` has all of its attributes, `signal` removes the
 * view, and `showFallback` reports that the view has failed.
 * @typedef {object} Frontend
 * @property {(context: {model: Channel, el: HTMLElement, signal: AbortSignal, showFallback(): void}) => void} render
 */

/** @typedef {{el: HTMLElement, trigger(event: string): void, remove(): void}} View */
/** @typedef {{get(name: "_channel"): string, widget_manager: Manager}} Model */

const RETRY_MS = 4000;
// JupyterLab attaches cells gradually, so a failed output can appear at any time.
const POLL_MS = 1000;

/**
 * Return the value for `name` that all copies of this module in the page share.
 * @template T
 * @param {string} name
 * @param {() => T} create
 */
function getSharedValue(name, create) {
  const values = /** @type {Record<symbol, T>} */ (globalThis);
  const key = Symbol.for(`kmeans_lab.widgets:${name}`);
  values[key] ??= create();
  return values[key];
}

/**
 * Call `request` with backoff until `isComplete`, which is tested when `channel` changes.
 * @param {Channel} channel
 * @param {() => unknown} isComplete
 * @param {() => void} request
 * @param {AbortSignal} signal
 */
async function requestUntil(channel, isComplete, request, signal) {
  for (let delay = RETRY_MS; !isComplete() && !signal.aborted; delay *= 2) {
    const { promise, resolve } = Promise.withResolvers();
    const onChange = () => isComplete() && resolve(null);
    channel.on("change", onChange);
    setTimeout(resolve, delay);
    request();
    await promise;
    channel.off("change", onChange);
  }
}

/** @param {Model} model */
function getChannel(model) {
  const manager = model.widget_manager;
  const id = model.get("_channel").replace("IPY_MODEL_", "");
  // On a blocked main thread, `get_model` can time out although the model has arrived.
  return manager.get_model(id).catch(() => manager.get_model(id));
}

/**
 * Return the page's entry for the code of `channel`, and start its one import if `channel` has it.
 * @param {Channel} channel
 */
function updateCodeEntry(channel) {
  const entry = getSharedValue(`${channel.get("checksum")}`, () => ({
    .../** @type {PromiseWithResolvers<{default: Frontend}>} */ (Promise.withResolvers()),
    hasCode: false,
    retryTime: 0,
  }));
  const code = channel.get("code");
  if (code && !entry.hasCode) {
    entry.hasCode = true;
    entry.resolve(import(URL.createObjectURL(new Blob([code], { type: "text/javascript" }))));
  }
  return entry;
}

/**
 * Return the code's module. Views that lack it share one request, since it can be 1 MB.
 * @param {Channel} channel
 * @param {AbortSignal} signal
 */
function loadCode(channel, signal) {
  const entry = updateCodeEntry(channel);
  const requestCode = () => {
    if (Date.now() < entry.retryTime) return;
    channel.send({ action: "load_code" });
    entry.retryTime = Date.now() + RETRY_MS / 2;
  };
  const hasCode = () => updateCodeEntry(channel).hasCode;
  const requests = requestUntil(channel, hasCode, requestCode, signal);
  return Promise.race([entry.promise, requests.then(() => entry.promise)]);
}

/** @param {{model: Model, el: HTMLElement}} context */
function render({ model, el }) {
  const controller = new AbortController();
  const { signal } = controller;
  const placeholder = el.appendChild(document.createElement("p"));
  placeholder.className = "kmeans-loading";
  placeholder.textContent = "Waiting for Python. If no cell is running, run this cell again.";
  const mountFrontend = async () => {
    const channel = await getChannel(model);
    const hasAttributes = () => channel.get("attribute_names").every((name) => channel.get(name));
    const requestAttributes = () => channel.send({ action: "load_attributes" });
    const [module] = await Promise.all([
      loadCode(channel, signal),
      requestUntil(channel, hasAttributes, requestAttributes, signal),
    ]);
    if (signal.aborted) return;
    const style = document.createElement("style");
    style.textContent = `.kmeans-fallback-${model.get("_channel")} { display: none; }`;
    module.default.render({ model: channel, el, signal, showFallback: () => style.remove() });
    placeholder.remove();
    el.append(style);
  };
  mountFrontend().catch((error) => {
    placeholder.textContent = `This did not load (${error}). Save and reload this page.`;
    el.replaceChildren(placeholder);
    reportError(error);
  });
  return () => controller.abort();
}

/**
 * Create the views that JupyterLab has given up on, and remove them when their output is gone.
 *
 * Its `get_model` polls for 2 s, and does not check again after its last sleep. If the models are
 * restored during that sleep, the output says "model not found" and is never retried.
 * @param {Manager} manager
 * @param {Set<View>} views The views that earlier calls created.
 */
function recoverOutputs(manager, views) {
  for (const view of views) {
    if (!view.el.isConnected && views.delete(view)) view.remove();
  }
  for (const fallback of document.querySelectorAll("[data-kmeans-model]")) {
    const id = `${fallback.getAttribute("data-kmeans-model")}`;
    const previous = fallback.closest(".jp-OutputArea-child")?.previousElementSibling;
    const output = previous?.querySelector(".lm-Panel.jp-OutputArea-output");
    if (!output || output.childElementCount > 0) continue;
    if (!output.textContent.includes("model not found") || !manager.has_model(id)) continue;
    output.textContent = "Loading widget...";
    manager.get_model(id).then(async (model) => {
      const view = await manager.create_view(model);
      output.replaceChildren(view.el);
      view.trigger("displayed");
      views.add(view);
    });
  }
}

/** @param {{model: Model}} context */
function initialize({ model: { widget_manager: manager } }) {
  const managers = getSharedValue("managers", () => new WeakSet());
  if (managers.has(manager)) return;
  managers.add(manager);
  const views = new Set();
  const timer = setInterval(() => {
    recoverOutputs(manager, views);
    if (manager.isDisposed) clearInterval(timer);
  }, POLL_MS);
}

export default { initialize, render };
