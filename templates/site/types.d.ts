// What reportgen/site/script_data.py gives a project's page.

import type { Measure } from "reportgen/types.js";

/** A run's evidence on the primary metric. reportgen/statistics/pulls.py says what each field is. */
export type Pulls = {
  dealing: string;
  steps: string;
  step: number;
  df: number;
  overlaps: boolean;
  training: [deviations: number[], match: string, unshared: number | null] | null;
  /** The figure, on a scale where more is better. */
  merit: number;
};

export type KnownRun = {
  name: string;
  /** No other run has it. */
  label: string;
  params: Record<string, unknown>;
  /** One for each measure. */
  figures: (number | null)[];
  interval: [low: number, high: number] | null;
  testSet: number;
  first: string;
  last: string;
  link: string | null;
  isInDoubt: boolean;
};

export type Runs = {
  /** The primary one comes first. */
  measures: Measure[];
  /** The primary measure's best value, if one can miss it on either side. */
  bestAt: number | null;
  /** Oldest first. */
  runs: KnownRun[];
  /** Places in `runs`, best first. */
  ranking: number[];
  testSets: number;
  runsInAShard: number;
  /** The runs' pulls, or the script that has them, or null where the page has to do without. */
  shards: ((Pulls | null)[] | string | null)[];
  /** Student's 97.5% points, from one degree of freedom on. */
  student: number[];
};
