// Navigation through a run and its quiz. It uses neither the DOM nor the kernel.

import { evaluateGuess } from "./quiz.js";

/** @import { Guess } from "./quiz.js" */
/** @import { Note, Run } from "./types.js" */

const PLAY_INTERVAL_MS = 800;
const LONG_RUN_STEPS = 40;

export class Player {
  #frame;
  #onChange;
  #timer = 0;
  /** @type {Note | null} The answer to the previous step's question. */
  #answer = null;
  /** @type {{step: number, note: Note} | null} The selected point's distance table. */
  #selection = null;

  /**
   * @param {Run} run
   * @param {number} step The initial step.
   * @param {() => void} onChange
   */
  constructor(run, step, onChange) {
    this.run = run;
    this.#frame = step || this.firstFrame;
    this.#onChange = onChange;
  }

  /** The step or, during the k-means++ draws that precede step 0, a negative number. */
  get frame() {
    return this.#frame;
  }

  get firstFrame() {
    return 0 - this.run.draws.length;
  }

  /** The index into the trace's steps, which is all that Python knows. */
  get step() {
    return Math.max(this.#frame, 0);
  }

  get isSeeding() {
    return this.#frame < 0;
  }

  get caption() {
    return this.isSeeding ? this.#draw.caption : this.run.captions[this.step];
  }

  get #draw() {
    return this.run.draws[this.#frame - this.firstFrame];
  }

  get lastStep() {
    return this.run.captions.length - 1;
  }

  get isPlaying() {
    return this.#timer !== 0;
  }

  get isQuiz() {
    return Object.keys(this.run.questions).length > 0;
  }

  get hasAnswer() {
    return this.#answer !== null;
  }

  /** Whether a point is selected, even if its table for this step has not arrived. */
  get hasSelection() {
    return this.#selection !== null;
  }

  get question() {
    return this.run.questions[this.#frame] ?? null;
  }

  /** @returns {Note | null} */
  get note() {
    if (this.isSeeding) return this.#draw.note;
    const table = this.#selection?.step === this.step ? this.#selection.note : null;
    return this.#answer ?? table ?? this.question?.prompt ?? null;
  }

  /** The square to which the plot zooms. A selection keeps it until the next table arrives. */
  get focus() {
    return (this.note ?? this.#selection?.note)?.focus ?? null;
  }

  /** @param {Run} run */
  setRun(run) {
    if (run === this.run) return;
    this.run = run;
    this.#answer = null;
    this.#frame = Math.min(this.step, this.lastStep);
  }

  /** @param {{step: number, note: Note} | null} selection */
  setSelection(selection) {
    this.#selection = selection;
    this.#onChange();
  }

  /**
   * @param {number} step A step or a negative frame. It is clamped to the run.
   * @param {Note | null} answer The answer to display at `step`.
   */
  goToStep(step, answer = null) {
    this.#frame = Math.max(this.firstFrame, Math.min(this.lastStep, step));
    this.#answer = answer;
    this.#onChange();
  }

  /** Advance to the answer, the next question or the next step. Returns false at the end. */
  stepForward(keyStepsOnly = false) {
    const { frame: step, question } = this;
    if (question && this.hasAnswer) this.goToStep(step);
    else if (question) this.goToStep(step + 1, question.answer);
    else if (step === this.lastStep) return false;
    else if (keyStepsOnly && !this.isQuiz) {
      this.goToStep(this.run.keySteps.find((other) => other > step) ?? this.lastStep);
    } else this.goToStep(step + 1);
    return true;
  }

  /** Returns false at the start. */
  stepBack(keyStepsOnly = false) {
    const { frame: step } = this;
    if (step === this.firstFrame) return false;
    const keyStep = this.run.keySteps.findLast((other) => other < step) ?? 0;
    this.goToStep(keyStepsOnly && !this.isQuiz ? keyStep : step - 1);
    return true;
  }

  /** @param {Guess} guess An answer to the current question. */
  submitGuess(guess) {
    const { step, question } = this;
    if (question) this.goToStep(step + 1, evaluateGuess(question, guess, step + 1));
  }

  togglePlay() {
    if (this.isPlaying) return this.pause();
    const advanceStep = () => {
      this.goToStep(this.frame + 1);
      if (this.frame === this.lastStep) this.pause();
    };
    const interval = this.lastStep > LONG_RUN_STEPS ? PLAY_INTERVAL_MS / 4 : PLAY_INTERVAL_MS;
    this.#timer = setInterval(advanceStep, interval);
    if (this.frame === this.lastStep) this.goToStep(this.firstFrame);
    else advanceStep();
  }

  pause() {
    if (!this.isPlaying) return;
    clearInterval(this.#timer);
    this.#timer = 0;
    this.#onChange();
  }
}
