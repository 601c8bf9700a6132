// What the daemon sends to the page.
export type Point = number[];

export interface Cue {
  name: string;
  action: string | null;
  learned: boolean;
  seen_enough: boolean;
  too_alike: string | null;
  pictures: number;
  kind: string | null;
  kinds: string[];
}

export interface Soda {
  task: string | null;
  tasks: string[];
  steps: number;
  prototypes: number;
  coverage: number;
  success_rate: number | null;
  mean_return: number | null;
}

export interface Status extends Record<"task" | "waiting" | "resume" | "cue" | "naming" | "advice", string | null> {
  name: string;
  profile: string;
  mode: string;
  cues: Cue[];
  actions: string[];
  trial: { cue: string; action: string } | null;
  soda: Soda | null;
  health: Record<string, string>;
}

export interface Scene {
  robot: { at: Point; radius: number; heading: number };
  walls: { from: Point; to: Point; colour: string }[];
  discs: { at: Point; radius: number; colour: string }[];
}

export interface View {
  status: Status;
  box: number[] | null;
  seconds_left: number | null;
  feedback_seconds: number;
  performed: string | null;
  cards: string[];
  card: string | null;
  scene: Scene | null;
  has_camera: boolean;
}

export interface Chart {
  points: Point[];
  edges: number[][];
  visits: number[];
  curve: Point[];
}

export interface Setting {
  value: unknown;
  source: string;
  settable: boolean;
}

export interface Answer extends Partial<Record<"error" | "warning" | "effect", string>> {
  ok: boolean;
  restart_needed?: string[];
  settings?: Record<string, Setting>;
}

export type FieldEvent = Event & { target: HTMLInputElement };
