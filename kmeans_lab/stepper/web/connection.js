// The request queue between one stepper view and Python.

/** @import { ActionFactory, Channel, Run, Snapshot, Status, ViewState } from "./types.js" */

/**
 * @typedef {object} Client
 * @property {() => ViewState} getViewState
 * @property {(snapshot: Snapshot, status: Status, isRemoteChange: boolean) => void} onUpdate
 *   `isRemoteChange` is true if Python or another view has changed the view state.
 * @property {() => void} onTimeout Called if a user's request has no reply after TIMEOUT_MS.
 */

/** @typedef {{createAction: ActionFactory, runId: number, step: number, isSilent: boolean}} Entry */

const TIMEOUT_MS = 3000;

/**
 * One request is in flight at a time. Each is built when its turn comes, so it refers to the run
 * that the previous request produced, and latency does not change the result. A request is resent
 * with backoff until it has a reply. Python applies each id once.
 */
export class Connection {
  #channel;
  #clientId = Math.random().toString(36).slice(2);
  #requestCount = 0;
  /** @type {Client | undefined} */
  #client;
  /** @type {Entry[]} The first entry is in flight. */
  #queue = [];
  /** @type {{json: string, run: Run} | undefined} */
  #parsed;
  #viewRevision;
  #retryTimer = 0;
  #timeoutTimer = 0;

  /** @param {Channel} channel A channel that has all of its attributes. */
  constructor(channel) {
    this.#channel = channel;
    this.#viewRevision = this.status.viewRevision;
  }

  get status() {
    return /** @type {Status} */ (this.#channel.get("status"));
  }

  /** @returns {Snapshot} */
  get snapshot() {
    const json = /** @type {string} */ (this.#channel.get("run"));
    if (this.#parsed?.json !== json) this.#parsed = { json, run: JSON.parse(json) };
    const { step, large } = this.status;
    return { run: this.#parsed.run, image: this.#channel.get("image") ?? [], step, large };
  }

  /** Whether a user's request is waiting for its reply. */
  get isBusy() {
    return this.#queue.some((entry) => !entry.isSilent);
  }

  get #requestId() {
    return `${this.#clientId}:${this.#requestCount}`;
  }

  /** @param {Client} client */
  open(client) {
    this.#client = client;
    this.#channel.on("change:status", this.#onStatus);
    client.onUpdate(this.snapshot, this.status, false);
  }

  close() {
    this.#client = undefined;
    this.#channel.off("change:status", this.#onStatus);
    clearTimeout(this.#retryTimer);
    clearTimeout(this.#timeoutTimer);
  }

  /**
   * @param {ActionFactory} createAction
   * @param {boolean} isSilent Whether to wait for the reply without a timeout message.
   */
  enqueueRequest(createAction, isSilent = false) {
    if (!this.#client) return;
    const { step } = this.#client.getViewState();
    this.#queue.push({ createAction, runId: this.status.runId, step, isSilent });
    if (!isSilent) this.#restartTimeout();
    if (this.#queue.length === 1) this.#sendNextRequest();
  }

  /** Send the view state if Python's differs. Changes made during a request are coalesced. */
  syncViewState() {
    if (!this.#client || this.#queue.length > 0) return;
    const { step, large } = this.#client.getViewState();
    if (step === this.status.step && large === this.status.large) return;
    this.enqueueRequest(() => ({ action: "view" }), true);
  }

  #sendNextRequest() {
    const [entry] = this.#queue;
    if (!entry || !this.#client) return;
    const { runId } = this.status;
    const viewState = this.#client.getViewState();
    const step = entry.runId === runId ? entry.step : viewState.step;
    const action = entry.createAction(this.snapshot.run, step);
    this.#requestCount += 1;
    const ids = { id: this.#requestId, clientId: this.#clientId, runId };
    this.#sendWithRetry({ ...action, ...viewState, step, ...ids }, TIMEOUT_MS);
  }

  /**
   * @param {object} message
   * @param {number} delay
   */
  #sendWithRetry(message, delay) {
    this.#retryTimer = setTimeout(() => this.#sendWithRetry(message, 2 * delay), delay);
    try {
      this.#channel.send(message);
    } catch (error) {
      console.warn("The kernel is unavailable.", error); // The timeout informs the user.
    }
  }

  #restartTimeout() {
    clearTimeout(this.#timeoutTimer);
    if (this.isBusy) this.#timeoutTimer = setTimeout(() => this.#client?.onTimeout(), TIMEOUT_MS);
  }

  #onStatus = () => {
    const { status } = this;
    const isReply = this.#queue.length > 0 && status.requestId === this.#requestId;
    const isRemoteChange =
      status.viewRevision !== this.#viewRevision && status.viewAuthor !== this.#clientId;
    this.#viewRevision = status.viewRevision;
    if (isReply) {
      clearTimeout(this.#retryTimer);
      this.#queue.shift();
      this.#restartTimeout();
    }
    const hasNextRequest = isReply && this.#queue.length > 0;
    this.#client?.onUpdate(this.snapshot, status, isRemoteChange);
    if (hasNextRequest) this.#sendNextRequest();
    this.syncViewState();
  };
}
