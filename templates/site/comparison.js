// Two runs of a project side by side, with a verdict where the history allows one.

import { element } from "reportgen/dom.js";
import { sideBySide, writeNumber } from "reportgen/side-by-side.js";
import { pairedTest } from "./paired-test.js";

/** @import { KnownRun, Pulls, Runs } from "./types.js" */

const IN_A_REPORT = "A report on their two files can settle it.";

/**
 * Fetch the older runs' pulls, which stand in a script that hands them to `reportgenPulls`.
 * @param {Runs} data
 * @param {string} src
 */
function loadShard(data, src) {
  Object.assign(window, { reportgenPulls: (place, pulls) => data.shards.splice(place, 1, pulls) });
  return new Promise((done) => document.head.append(element("script", { src, onload: done, onerror: done })));
}

/**
 * Give null if the history kept none, and undefined if this page cannot get them.
 * @param {Runs} data
 * @param {KnownRun} run
 * @returns {Promise<Pulls | null | undefined>}
 */
async function pullsOf(data, run) {
  const place = data.runs.indexOf(run);
  const shardPlace = Math.floor(place / data.runsInAShard);
  const script = data.shards[shardPlace];
  if (typeof script === "string") await loadShard(data, script);
  const shard = data.shards[shardPlace];
  return Array.isArray(shard) ? shard[place % data.runsInAShard] : undefined;
}

/**
 * @param {KnownRun} first
 * @param {KnownRun} second
 */
function onTheirIntervals({ interval: first }, { interval: second }) {
  if (!first || !second) return [];
  const overlap = first[0] <= second[1] && second[0] <= first[1];
  return [
    overlap ? "Their 95% intervals overlap, which does not rule one out." : "Their 95% intervals do not overlap.",
  ];
}

/**
 * Give the verdict, and then whatever qualifies it.
 * @param {Runs} data
 * @param {KnownRun[]} runs
 * @param {string[]} names
 */
async function sentencesOn(data, [first, second], names) {
  const [one, two] = names.map((name) => `“${name}”`);
  const beside = `${two} beside ${one}`;
  const { term, places } = data.measures[0];
  if (first.testSet !== second.testSet) return [beside, "They were tested on different data, so there is no verdict."];
  if (first.isInDoubt || second.isInDoubt) return [beside, "A figure is in doubt, so there is no verdict."];
  const [theirs, ours] = [await pullsOf(data, first), await pullsOf(data, second)];
  if (theirs === undefined || ours === undefined)
    return [beside, "This page lacks the means to test so old a run. A whole site, from “reportgen site”, has them."];
  if (!theirs || !ours || theirs.dealing !== ours.dealing)
    return [beside, "The history cannot test these two for a real difference.", ...onTheirIntervals(first, second)];
  const { verdict, chance } = pairedTest(ours, theirs, data.student);
  if (verdict === "open") return [beside, "The gap may be near the limit of what chance could make.", IN_A_REPORT];
  const remarks = chance ? [`Chance alone could make a gap of about ${writeNumber(chance, places)}.`] : [];
  if (data.bestAt !== null) remarks.unshift(`What counts is how far each is from ${data.bestAt}, on either side.`);
  if (verdict === "unclear")
    return [`${two} and ${one} are too close to call on ${term}`, ...remarks, "It does not mean equal."];
  const [better, worse] = verdict === "better" ? [two, one] : [one, two];
  return [`${better} clearly beats ${worse} on ${term}`, ...remarks, "This takes no account of any other pairs tried."];
}

/**
 * @param {Runs} data
 * @param {KnownRun[]} runs
 */
export async function compare(data, runs) {
  const needDates = runs[0].name === runs[1].name || runs[0].last !== runs[1].last;
  const names = runs.map((run) => (needDates ? run.label : run.name));
  const [first, second] = runs.map((run, at) => ({ ...run, name: names[at] }));
  return sideBySide(first, second, data.measures, await sentencesOn(data, runs, names));
}
