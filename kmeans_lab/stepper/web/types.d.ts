/** The JSON that Python and the browser exchange. */

export type Position = [x: number, y: number];
export type Row = Record<string, unknown>;
export type Metric = "inertia" | "distance";
export type Marker = { x: number; y: number; step: number; shape: string; label: string };
export type Centroid = { k: number; x: number; y: number };
export type Bounds = [xMin: number, xMax: number, yMin: number, yMax: number];
/** A line from the selected point (x, y) to centroid `k`, with its squared length as `label`. */
export type Ray = { k: number; x: number; y: number; x2: number; y2: number; label: string };
/** A centroid's coordinates, indexed by the number of updates. */
export type CentroidPath = { k: number; xs: number[]; ys: number[] };
/** `i` is the row's index. `labels` is indexed by iteration, and its last entry holds for the rest. */
export type Point = {
  i: number;
  x: number;
  y: number;
  labels: number[];
  shades?: number[];
  colour?: string;
};

/** The state before one draw of k-means++, from seeding.py. */
export interface Draw {
  caption: string;
  note: Note;
}

export interface Photo {
  url: string;
  /** Each centroid's red, green and blue from 0 to 255, indexed by the number of updates. */
  palettes: number[][][];
}

/** A grid with a row for each number of updates, and a column for each centroid. */
export interface CentroidImages {
  url: string;
  /** The size of one cell in pixels. */
  width: number;
  height: number;
}

/** The side panel's content at one step. */
export interface Note {
  html: string;
  /** Alternative HTML tables, from the most to the least detailed. */
  tables?: string[];
  markers?: Marker[];
  /** From the nearest centroid to the furthest. */
  rays?: Ray[];
  /** The square to which the plot zooms. */
  focus?: Bounds | null;
  choices?: string[];
  verdict?: string;
}

/** From quiz.py. */
export type Question = { prompt: Note; answer: Note } & (
  | { phase: "assign"; distances: number[] }
  | { phase: "update"; origin: Position; target: Position; correctChoice: string }
);

/** From frontend_state.py. Arrays of text are indexed by step. */
export interface Run {
  tables: Record<string, Row[]> & { centroids: CentroidPath[]; points: Point[]; markers: Marker[] };
  params: Row & {
    xDomain: [number, number];
    yDomain: [number, number];
    colours: string[];
    centroidSize: number;
  };
  dimensionCount: number;
  draws: Draw[];
  photo: Photo | null;
  centroidImages: CentroidImages | null;
  tickLabelLength: number;
  captions: string[];
  /** The names of the marks that need explaining. */
  legends: ("changed" | "trail")[][];
  metricLabels: Partial<Record<Metric, string[]>>;
  bestScores: string[];
  studentOutput: Record<number, string>;
  remarks: string;
  dominantFeatures: string;
  questions: Record<number, Question>;
  /** The frames that a clicker visits. See `Player.frame`. */
  keySteps: number[];
}

/** The state that the browser changes without waiting for Python. */
export interface ViewState {
  step: number;
  large: boolean;
}

/** Everything that a stepper needs to run without a kernel. */
export interface Snapshot extends ViewState {
  run: Run;
  image: Row[];
}

/** From widget.py, in every update. */
export interface Status extends ViewState {
  runId: number;
  /** The request to which this is the reply, if any. */
  requestId: string | null;
  /** Incremented when `step` or `large` changes. */
  viewRevision: number;
  /** The client that made that change, or null for Python. */
  viewAuthor: string | null;
  settings: Record<string, Row>;
  hint: string;
  note: Note | null;
}

export type Action =
  | { action: "view" | "dismiss" | "reset" }
  | { action: "set"; label: string; value: unknown }
  | { action: "click" | "move"; position: Position; k: number | null };

/** Returns the action for the run and step that are displayed when it is sent. */
export type ActionFactory = (run: Run, step: number) => Action;

/** The `StepperChannel` of widget.py. An attribute is undefined until Python has pushed it. */
export interface Channel {
  get(name: "run"): string | undefined;
  get(name: "image"): Row[] | undefined;
  get(name: "status"): Status | undefined;
  on(event: string, listener: () => void): void;
  off(event: string, listener: () => void): void;
  send(message: object): void;
}
