// Testing two runs of any nights against each other, from the pulls that reportgen/statistics/pulls.py kept of them.
// A build's own test is finer. So a verdict needs room to spare, and a gap near the limit of chance gets none.

/** @import { Pulls } from "./types.js" */

const ROOM = 1.15;
const NORMAL_LIMIT = 1.96;
const LEAST_SHARE_OF_OVERLAPPING = 0.3;
const ROUNDING = 1e-5; // of the runs' own variances
const WILD_PULLS = 2;
const WILD_SHARE = 0.6;
const LEANING = 1.1; // standard errors

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number[]} values */
const squares = (values) => sum(values.map((value) => value ** 2));

/** @param {Pulls} pulls */
function valuesOf({ steps, step }) {
  const bytes = new DataView(Uint8Array.from(atob(steps), (letter) => letter.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 2 }, (_, at) => step * bytes.getInt16(2 * at, true));
}

/**
 * Give Satterthwaite's degrees of freedom, which are few when a few pulls carry the variance.
 * @param {number[]} pulls
 */
function freedomOf(pulls) {
  const variance = squares(pulls);
  const unevenness = squares(pulls.map((pull) => pull ** 2 / variance)) - 1 / pulls.length;
  return unevenness > 0 ? 2 / unevenness : Number.POSITIVE_INFINITY;
}

/**
 * Say whether a wild row or two may hide a lead that the rest agree on. A build would see through that.
 * @param {number[]} pulls Toward the run that is ahead.
 * @param {number} lead
 */
function mayHideALead(pulls, lead) {
  const rest = pulls.toSorted((a, b) => Math.abs(b) - Math.abs(a));
  const wild = rest.splice(0, WILD_PULLS);
  return squares(wild) > WILD_SHARE * squares(pulls) && lead - sum(wild) > LEANING * Math.sqrt(squares(rest));
}

/**
 * `chance` is about the largest gap that chance alone would make, where that is known.
 * @param {Pulls} run
 * @param {Pulls} other
 * @param {number[]} student
 * @returns {{ verdict: "better" | "worse" | "unclear" | "open", chance?: number }}
 */
export function pairedTest(run, other, student) {
  const gain = run.merit - other.merit;
  const lead = Math.abs(gain);
  if (!gain) return { verdict: "unclear" };
  const [ours, theirs] = [valuesOf(run), valuesOf(other)];
  const pulls = ours.map((pull, at) => Math.sign(gain) * (pull - theirs[at]));
  const unpaired = squares(ours) + squares(theirs);
  const isLostInRounding = squares(pulls) <= ROUNDING * unpaired;
  const ofRows = isLostInRounding ? unpaired : squares(pulls);

  const trainings = [run.training, other.training].filter(Boolean);
  const most = ofRows + sum(trainings.map(([, variance]) => variance));
  const leastOfRows = isLostInRounding ? 0 : ofRows * (run.overlaps ? LEAST_SHARE_OF_OVERLAPPING : 1);
  const least = Math.max(leastOfRows, sum(trainings.map(([variance]) => variance)));
  const whole = Math.max(ofRows, most - ofRows);
  const freedomOfTraining = 1 / sum(trainings.map(([, variance, df]) => (variance / whole) ** 2 / df));
  const freedom = Math.min(run.df, freedomOf(pulls), freedomOfTraining, student.length);
  const chance = student[Math.max(Math.floor(freedom), 1) - 1] * Math.sqrt(most);

  if (most > 0 && lead > ROOM * chance) return { verdict: gain > 0 ? "better" : "worse", chance };
  const isWithinChance = ROOM * lead < NORMAL_LIMIT * Math.sqrt(least) && !mayHideALead(pulls, lead);
  return isWithinChance ? { verdict: "unclear", chance } : { verdict: "open" };
}
