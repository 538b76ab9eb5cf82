// The shapes of what Python packs into the page (reportgen/outputs/page/script_data.py), and of a chart.

/** Settings that go to Plotly as they are. */
export type PlotlyOptions = Record<string, unknown>;

export type Counts = { tp: number; fp: number; fn: number; tn: number };

export type Run = {
  name: string;
  /** Its place in the palette, or 0 for grey. */
  colour: number;
  drawn: boolean;
  counts: Counts | null;
  /** The config before and after a threshold, and whether that makes a whole entry for `runs`. */
  adoption: [before: string, after: string, isEntry: boolean] | null;
};

// biome-ignore lint/suspicious/noExplicitAny: each task declares the fields of its own analyses, in Python
export type Analysis = { kind: string; run: string; positive: string | null; [field: string]: any };

/** The report as seen from one positive class. */
export type View = {
  positive: string | null;
  /** The other class, if there are just two. */
  mirror: string | null;
  /** The positive class as a key in YAML. */
  key: string | null;
  blocks: Record<string, string>;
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

export type Report = { views: View[]; others: BriefClass[]; body?: string; sets?: string[]; trend?: TrendLine[] };

/** Plotly's traces, the two axes, and any other keys of Plotly's layout. */
export type Figure = { traces: PlotlyOptions[]; x?: PlotlyOptions; y?: PlotlyOptions; [layout: string]: unknown };

/** What a task's charts.js exports. */
export type TaskCharts = {
  figures: Record<string, (points: never, width: number) => Figure>;
  enhance?: (root: HTMLElement) => void;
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
