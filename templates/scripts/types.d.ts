// The shapes of what Python packs into the page (reportgen/outputs/page/script_data.py), and of a chart.

/** Settings that go to Plotly as they are. */
export type PlotlyOptions = Record<string, unknown>;

export type Counts = { tp: number; fp: number; fn: number; tn: number };

export type Run = {
  name: string;
  /** Its rank, from 0. */
  place: number;
  /** Whether the reader can tick it. */
  choosable: boolean;
  /** Its value of each of the view's measures. */
  figures: (number | null)[];
  /** Its place in the other runs' `outcomes`, which say with b, w or u whether they are better, worse or unclear. */
  rival: number | null;
  outcomes: string;
  // biome-ignore lint/suspicious/noExplicitAny: the chart of differences declares it
  difference: any;
  /** Its place in the palette, or 0 for grey. */
  colour: number;
  drawn: boolean;
  counts: Counts | null;
  /** The config before and after a threshold, and whether that makes a whole entry for `runs`. */
  adoption: [before: string, after: string, isEntry: boolean] | null;
};

// biome-ignore lint/suspicious/noExplicitAny: each task declares the fields of its own analyses, in Python
export type Analysis = { kind: string; run: string; positive: string | null; [field: string]: any };

/** A metric, with the decimals to show. `term` is its label within a sentence. */
export type Measure = { name: string; label: string; term: string; places: number | null };

/** The report as seen from one positive class. */
export type View = {
  positive: string | null;
  /** The other class, if there are just two. */
  mirror: string | null;
  /** The positive class as a key in YAML. */
  key: string | null;
  blocks: Record<string, string>;
  measures: Measure[];
  runs: Run[];
  /** The runs that have a place in the palette. Any other is grey. */
  colours: [run: string, colour: number][];
  analyses: Analysis[];
};

/** A class without a view of its own, with a row of cells for each run. */
export type BriefClass = [name: string, rows: [text: string, interval: string, verdict: string | null][][]];

/** One run's figure in each period. `slice` is empty for the whole. */
export type TrendLine = {
  run: string;
  kind?: "level" | "difference";
  metric?: string;
  positive?: string | null;
  slice?: string;
  value: (number | null)[];
  low?: (number | null)[];
  high?: (number | null)[];
};

export type Report = {
  views: View[];
  others: BriefClass[];
  params: Record<string, Record<string, unknown>>;
  /** By run, the cells of its confusion matrix. */
  matrices: Record<string, number[][]>;
  /** The analyses of no class, for the runs that have no usual colour. */
  spare: Analysis[];
  body?: string;
  sets?: string[];
  trend?: TrendLine[];
};

/** Plotly's traces, the two axes, and any other keys of Plotly's layout. */
export type Figure = { traces: PlotlyOptions[]; x?: PlotlyOptions; y?: PlotlyOptions; [layout: string]: unknown };

/** What a task's charts.js exports. */
export type TaskCharts = {
  figures: Record<string, (points: never, width: number) => Figure>;
  enhance?: (root: HTMLElement) => void;
  /** Brings whatever is no chart into line with the ticked runs. */
  showChosen?: (root: HTMLElement) => void;
};

export type Plot = HTMLElement & {
  data: PlotlyOptions[];
  layout: PlotlyOptions;
  _fullLayout: { _uid: string; height: number };
};

declare global {
  var Plotly: {
    react(plot: Element, traces: PlotlyOptions[], layout: PlotlyOptions, config: PlotlyOptions): void;
    purge(plot: Element): void;
    toImage(figure: PlotlyOptions, size: PlotlyOptions): Promise<string>;
    Snapshot: { toSVG(plot: Element): string };
  };
  interface Uint8ArrayConstructor {
    fromBase64?(text: string): Uint8Array<ArrayBuffer>;
  }
}
