// What the page reads of the service's records. A test holds each field to `/openapi.json`.

type Box = [number, number, number, number];

interface NewestFrame {
  frame: number;
  wall: number;
  gaze: [number, number] | null;
}

interface Offers {
  push_fps: number;
  voice: boolean;
  people: boolean;
  listening: boolean;
}

interface State {
  recording: boolean;
  paused: boolean;
  listening: boolean;
  problem: string;
  host: string;
  view: NewestFrame | null;
  offers: Offers;
  forgot_at: number;
}

interface Status extends State {
  fps: number;
  frames: number;
  dropped: number;
  stored_mb: number;
  quota_mb: number;
  days_held: number;
  days_that_fit: number | null;
  memory_mb: number;
  model: string;
  processes: Record<string, ProcessStatus>;
  modules: Record<string, ModuleCost>;
}

interface ProcessStatus {
  ready: boolean;
  restarts: number;
  pss_mb: number;
}

interface ModuleCost {
  count: number;
  p50_ms: number;
  p95_ms: number;
  backend: string;
}

interface ServiceEvent {
  kind: string;
  erased: boolean;
}

interface Evidence {
  frame: number;
  wall: number;
  box: Box;
  source: "seen" | Note["source"];
  text: string;
  private: boolean;
}

interface Erasure {
  text: string;
}

interface Found extends Evidence {
  matches: boolean;
}

interface Cue {
  kind: "gaze" | "hands" | "described";
  box: Box;
  source: "measured" | "detected" | "assumed";
}

interface Feedback {
  right: boolean;
  answer: string | null;
}

interface PastAnswer {
  id: string | number;
  wall: number;
  question: string;
  rephrased: string;
  kind: string;
  answer: string;
  sure: boolean;
  private: boolean;
  base: string | number | null;
  evidence: Evidence[];
  cues: Cue[];
  decisive: string[];
  answered_by: "device" | "host";
  restarted: boolean;
  feedback: Feedback | null;
}

interface Considered {
  step: string;
  outcome: string;
  score: number | null;
  threshold: number | null;
  frame: number | null;
  wall: number | null;
  source: Note["source"] | null;
  text: string;
}

interface ModelCall {
  purpose: "answer" | "check";
  given: (string | { frame: number; box: Box; wall: number | null })[];
  reply: string;
}

interface Explanation {
  question: string;
  rephrased: string;
  answer: string;
  remarks: string[];
  understood: { kind: string; meaning: string; slots: Record<string, string>; filled: string[] } | null;
  routes: { name: string; outcome: string }[];
  candidates: Considered[];
  calls: ModelCall[];
  judgement: string;
  signs: { meaning: string; value: number; weight: number | null }[];
  first_token_ms: number;
  total_ms: number;
  timings: { meaning: string; ms: number }[];
}

interface Note {
  private: boolean;
  id: number;
  wall: number;
  source: "read" | "heard" | "told" | "summary" | "sensed";
  text: string;
  frames: number[];
  box: Box;
}

interface Stretch {
  kind: "scene" | "summary" | "gap";
  start: number;
  end: number;
  frame: number | null;
  frame_wall: number | null;
  text: string;
}

interface Shot {
  frame: number;
  wall: number;
}

interface Recorded {
  start: number;
  end: number;
}

/** One of `/events`: a `State` if its name is "state", and else a `ServiceEvent`. */
type Message = { name: string; record: State & ServiceEvent };

interface Forgotten {
  frames: number;
  summaries: number;
  answers: number;
  bank_clips: number;
  notes: number;
  watches: number;
  alerts: number;
}

interface ListedWatch {
  id: number;
  kind: "seen" | "read" | "heard" | "time";
  target: string | null;
  say: string | null;
  due: number | null;
  standing: boolean;
  repeats: string;
  skipped: string[];
  does: "pause" | "resume" | null;
  lasts_seconds: number | null;
  called: "timer" | "alarm" | null;
  counts_down: boolean;
  expires: number | null;
}

interface Alert {
  id: number;
  watch: number | null;
  t: number;
  wall: number;
  text: string;
  evidence: Evidence[];
}

interface LeftThing {
  subject: string;
  place: string;
  held: boolean;
  put_down: boolean;
  wall: number;
  shot: Shot | null;
  box: Box | null;
}

interface KnownPlace {
  name: string;
  note: number | null;
  room: string;
  landmarks: string[];
  visits: number;
  wall: number;
  shot: Shot | null;
}

interface Heard {
  requests: string[];
  paused: boolean;
}

interface Subject {
  name: string;
  kind: "object" | "person" | "routine" | "wearer";
  pending: number;
  clips: unknown[];
  entries: Entry[];
}

interface Entry {
  id: string;
  descriptor: string;
  support: number;
  active: boolean;
  moved_to: number | null;
  evidence: Anchor[];
  history: Change[];
}

interface Anchor {
  frames: number[];
  box: Box;
  position: number;
}

interface Change {
  name: "ADD" | "CONFIRM" | "REVISE" | "RETRACT";
  clip: number | null;
}
