// What the API gives, as far as the dashboard reads it. /v1/openapi.json has the rest.

export interface Problem {
  code: string;
  message: string;
  field?: string;
}

export interface Usage {
  calls: number;
  total_tokens: number;
  cost_usd: number | null;
}

export interface Summary {
  job: string;
  name?: string;
  kind?: string;
  url?: string;
  rows?: number;
  archived?: boolean;
  submitted?: string;
  status: string;
  error?: Problem;
  complete: boolean;
  incomplete?: { code: string; message: string; tasks?: number; sitemaps?: number };
  waiting?: { host: string; reason: string; until: string }[];
  partial_results?: number;
  rejected_values?: number;
  ungrounded_values?: number;
  model_reason?: string;
  changes?: Record<string, number>;
  tasks: number;
  counts: Record<string, number>;
  open?: number;
  unstarted?: number;
  by_via?: Record<string, number>;
  dropped?: Record<string, number>;
  doubts?: { recipe: string; reason: string; results: number; to?: number }[];
  usage: Usage;
  duration_ms: number;
}

export interface Result {
  job: string;
  task: string;
  url: string;
  final_url?: string;
  status: string;
  error?: Problem;
  tier: string;
  via?: string;
  recipe?: string;
  http_status?: number;
  title?: string;
  change?: string;
  data?: unknown;
  evidence?: Record<string, { text: string; selector?: string; url?: string }>;
  conflicts?: Record<string, { value: unknown; url: string }[]>;
  pages?: { url: string; error?: { message: string } }[];
  ungrounded?: string[];
  rejected?: Record<string, unknown>;
  diff?: string | Record<string, { from?: unknown; to?: unknown }>;
  previous?: unknown;
  markdown?: string;
  text?: string;
  chunks?: { id: string; text: string; headings: string[]; url: string; tokens: number }[];
  removed_chunks?: string[];
  html?: string;
  raw_html?: string;
  clean_html?: string;
  summary?: string;
  links?: string[];
  images?: { url: string; alt?: string }[];
  responses?: unknown[];
  partial?: { reason: string; message: string };
  metadata?: Record<string, unknown>;
  screenshot?: string;
  pdf?: string;
  steps?: unknown[];
  files?: { name: string; size: number; sha256: string }[];
  report?: string;
  denied?: string[];
  usage: Usage;
  duration_ms: number;
}

export interface Step {
  job: string;
  task: string;
  attempt: string;
  number: number;
  url: string;
  action: string;
  args?: Record<string, unknown>;
  reason?: string;
  outcome: string;
  failed?: boolean;
  replayed?: boolean;
  shown?: boolean;
  approvals?: { action: string; verdict: string }[];
  seen: string;
  screenshot_object?: string;
}

export interface Ask {
  id: string;
  job: string;
  kind: "approval" | "question" | "code" | "challenge" | "record";
  expires: string;
  url: string;
  title?: string;
  message: string;
  takes_text?: boolean;
  refused?: boolean;
  action?: string;
  values?: { name: string; value: string; label?: string }[];
  heading?: string;
  text?: string;
  ticked?: number;
  name?: string;
  prompt?: string;
  reason?: string;
  always?: RequestKind[];
  for_job?: boolean;
  row?: number;
  screenshot_object?: string;
}

export interface RequestKind {
  site: string;
  method: string;
  path: string;
  operation?: string;
  control?: string;
}

export interface Allowance extends RequestKind {
  id: string;
  by?: string;
  time?: string;
}

export interface Job {
  kind?: string;
  name?: string;
  urls?: string[];
  since?: string;
  formats?: string[];
  inputs?: unknown[];
  [field: string]: unknown;
}

export interface SentRows {
  row_parts: unknown[];
  url_column?: string;
  columns: string[];
  rows: number;
  notices?: string[];
}

export interface Estimate {
  pages: number;
  at_least?: boolean;
  rows: number;
  calls: number;
  cost_usd: number | null;
  cost_usd_without_recipes: number | null;
  duration_ms: number;
  model_reason?: string;
  sampled: number;
}

export interface Delivery {
  to: string;
  state: string;
  delivered: number;
  lag: number;
  last_error?: Problem;
  last_error_at?: string;
}

export interface Schedule {
  name: string;
  schedule: string;
  kind: string;
  url?: string;
  destinations?: string[];
  paused: boolean;
  pause_reason?: string;
  next?: string;
  skipped?: number;
  runs: Run[];
}

export interface Run {
  job: string;
  tick: string;
  trigger: string;
  status: string;
  complete: boolean;
  error?: Problem;
  counts?: Record<string, number>;
  changes?: Record<string, number>;
}

export interface Reading {
  fetched_at: string;
  data?: unknown;
}

export interface Timeline {
  step_ms: number;
  points: { results: number; tokens: number; cost_usd: number }[];
}

export interface Domain {
  domain: string;
  results: number;
  rate: number;
  rate_now: number;
  pause_ms: number;
  measured: boolean;
}

export interface Book {
  key: string;
  site: string;
  prompt?: string;
  schema?: unknown;
  templates: {
    name: string;
    state: string;
    urls?: string[];
    fields?: string[];
    judgment?: string[];
    checked: number;
    imported?: boolean;
    no_match?: boolean;
    where?: string;
    render?: string;
  }[];
  export?: unknown;
}

export interface Flow {
  site: string;
  start: string;
  prompt: string;
  day: string;
  answer: { from: string };
  steps: {
    tool: string;
    args?: Record<string, unknown>;
    elements?: Record<string, { role?: string; name?: string; row?: string[] }>;
    expect?: { path?: string; file?: string };
    writes?: boolean;
    shown?: boolean;
    replay?: string;
    repeat?: { until: string };
  }[];
}

export interface Outline {
  tag: keyof HTMLElementTagNameMap;
  href?: string;
  start?: string;
  children: (Outline | string)[];
}

export type Child = Node | string | number | false | null | undefined | Child[];

/** A view's signal is aborted when the user leaves it. Its arguments come from the address. */
export type View = (signal: AbortSignal, ...args: string[]) => Promise<Child>;
