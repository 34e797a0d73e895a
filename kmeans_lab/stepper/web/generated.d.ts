/** The module that `load_vega_bundle` in view.py generates. */

import type { Row } from "./types.js";

export interface VegaSpec extends Row {
  data: { name: string; values?: Row[] }[];
  signals: { name: string; value?: unknown }[];
}

export interface VegaView {
  data(name: string, rows: Row[]): void;
  signal(name: string, value: unknown): void;
  runAsync(): Promise<unknown>;
  container(): HTMLElement;
  finalize(): void;
}

export const SPECS: Record<"plot" | "inertia" | "distance", VegaSpec>;
export const STYLE: string;
export function embed(element: Element, spec: VegaSpec, options: Row): Promise<{ view: VegaView }>;
