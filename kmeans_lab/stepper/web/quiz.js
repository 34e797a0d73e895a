// Evaluates a guess at a quiz question.

/** @import { Note, Position, Question } from "./types.js" */
/** @typedef {{choice: string} | {position: Position}} Guess A label, or a position on the plot. */

// Limits on the error of a guessed position, as fractions of the centroid's displacement.
const CORRECT_ERROR_RATIO = 0.15;
const CLOSE_ERROR_RATIO = 0.5;
/** The limit on a close centroid's squared distance, as a multiple of the smallest. */
const CLOSE_DISTANCE_RATIO = 2;
const NUMBER_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/**
 * Return the answer to `question`, with a verdict on `guess`.
 * @param {Question} question
 * @param {Guess} guess An assignment question takes only a choice, which is a centroid's index.
 * @param {number} step The step at which the answer is displayed.
 * @returns {Note}
 */
export function evaluateGuess(question, guess, step) {
  const { answer } = question;
  const choice = "choice" in guess ? guess.choice : null;
  if (question.phase === "assign") {
    return { ...answer, verdict: evaluateCentroid(question.distances, Number(choice)) };
  }
  const marker = question.prompt.markers?.find(({ label }) => label === choice);
  const [x, y] = "position" in guess ? guess.position : [marker?.x ?? NaN, marker?.y ?? NaN];
  const [targetX, targetY] = question.target;
  const error = Math.hypot(x - targetX, y - targetY);
  const displacement = Math.hypot(question.origin[0] - targetX, question.origin[1] - targetY);
  const isCorrect = marker
    ? choice === question.correctChoice
    : error <= CORRECT_ERROR_RATIO * displacement;
  if (isCorrect) return { ...answer, verdict: "Right." };
  return {
    verdict: error <= CLOSE_ERROR_RATIO * displacement ? "Close." : "Not close.",
    html: `${answer.html}<p>Your guess, the diamond, is ${NUMBER_FORMAT.format(error)} from there.
      The whole move was ${NUMBER_FORMAT.format(displacement)}.</p>`,
    markers: [...(answer.markers ?? []), { x, y, step, shape: "diamond", label: "" }],
  };
}

/**
 * @param {number[]} distances The point's squared distance to each centroid.
 * @param {number} k The guessed centroid.
 */
function evaluateCentroid(distances, k) {
  const smallest = Math.min(...distances);
  if (k === distances.indexOf(smallest)) return "Right.";
  if (distances[k] <= CLOSE_DISTANCE_RATIO * smallest) return `Close, but not centroid ${k}.`;
  return `No, centroid ${k} is clearly further away.`;
}
