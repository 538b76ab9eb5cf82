// Testing two runs of any nights against each other, from the pulls that reportgen/statistics/pulls.py kept of them.
// A build's own test is finer. So a verdict needs room to spare, and a gap near the limit of chance gets none.

/** @import { Pulls } from "./types.js" */

const ROOM = 1.15;
const LEAST_SHARE_OF_OVERLAPPING = 0.3;
const ROUNDING = 1e-5;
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
 * Give what the repeats of each run add, or of the two together if they are matched.
 * @param {Pulls} run
 * @param {Pulls} other
 */
function luckOfTraining({ training: ours }, { training: theirs }) {
  const luckOf = (deviations, unshared) => ({ variance: squares(deviations), df: deviations.length - 1, unshared });
  const trainings = [ours, theirs].filter(Boolean);
  const areMatched = trainings.length === 2 && ours[1] !== "" && ours[1] === theirs[1];
  if (!areMatched) return trainings.map(([deviations, , unshared]) => luckOf(deviations, unshared));
  const differences = ours[0].map((deviation, at) => deviation - theirs[0][at]);
  return [luckOf(differences, null)];
}

/**
 * Give the variance of the difference and its degrees of freedom, as reportgen/statistics/repeats.py does.
 * Where it is not known how much of the rows' variance the repeats hold already, give both extremes.
 * @param {ReturnType<typeof luckOfTraining>} lucks
 * @param {number} ofRows
 * @param {number} freedomOfRows
 */
function spreadsWith(lucks, ofRows, freedomOfRows) {
  const between = sum(lucks.map(({ variance }) => variance));
  const isKnown = lucks.every(({ unshared }) => unshared !== null);
  return (isKnown ? [sum(lucks.map(({ unshared }) => unshared))] : [0, ofRows]).map((unshared) => {
    const variance = Math.max(between + Math.max(ofRows - unshared, 0), ofRows);
    const ofTraining = sum(lucks.map((luck) => (luck.variance / variance) ** 2 / luck.df));
    const df = 1 / Math.max(ofTraining, (1 - between / variance) ** 2 / freedomOfRows);
    return { error: Math.sqrt(variance), df: variance ? df : 1 };
  });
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
  const mostOfRows = isLostInRounding ? unpaired : squares(pulls);
  const leastOfRows = isLostInRounding ? 0 : mostOfRows * (run.overlaps ? LEAST_SHARE_OF_OVERLAPPING : 1);

  const lucks = luckOfTraining(run, other);
  const quantile = (df) => student[Math.min(Math.max(df, 1), student.length) - 1];
  const wide = spreadsWith(lucks, mostOfRows, Math.min(run.df, freedomOf(pulls)));
  const narrow = spreadsWith(lucks, leastOfRows, run.overlaps ? student.length : run.df);
  const chance = Math.max(...wide.map(({ error, df }) => error * quantile(Math.floor(df + ROUNDING))));
  const leastChance = Math.min(...narrow.map(({ error, df }) => error * quantile(Math.ceil(df - ROUNDING))));

  if (chance > 0 && lead > ROOM * chance) return { verdict: gain > 0 ? "better" : "worse", chance };
  const isWithinChance = ROOM * lead < leastChance && !mayHideALead(pulls, lead);
  return isWithinChance ? { verdict: "unclear", chance } : { verdict: "open" };
}
