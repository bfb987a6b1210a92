// Types of the JSON embedded in the page, and of shared helpers. Only the type checker reads this file.

type Child = Node | string | number | null | undefined | false | Child[];
type Attributes = Record<string, string | number | null | undefined>;
/** A semantic colour. Each value is also a CSS class. */
type Tone = "good" | "warn" | "bad" | "info" | "plain";
type QueryMatcher = (...fields: (string | null | false)[]) => boolean;
type MetricChange = { before: number; after: number };

interface PageData {
  lang: string;
  /** Translations, keyed by the English template. */
  words: Record<string, string>;
  project: string;
  /** The ID of the view to show if the URL has no fragment. */
  focus: string;
  can_propose: boolean;
  /** The reference of the screen whose editor opens on page load. */
  sketch: string | null;
  verdict: "pass" | "flag" | "block" | null;
  /** The report's summary, or the error message if `verdict` is null. */
  headline: string;
  comparison: string;
  findings: Finding[];
  waived: Waiver[];
  checks: CheckResult[];
  /** Each parent precedes its children. */
  nodes: SpecNode[];
  undeclared: string[];
  entries: SpecEntry[];
  contracts: Contract[];
  board: Record<"ready" | "active" | "blocked", { id: string; why: string }[]>;
  milestones: Milestone[];
  screens: SpecScreen[];
  tokens: DesignTokens | null;
  pending: Proposal[];
  history: ReviewedProposal[];
  evals: EvalComparison[];
  eval_runs: EvalRun[];
}

interface SourceLocation {
  path: string | null;
  line: number | null;
}

interface Finding extends SourceLocation {
  rule: string;
  level: "block" | "flag";
  message: string;
  details: string[];
  help: string | null;
  output: string[];
  before: SourceLine[];
  code: SourceLine[];
  /** Whether `code` highlights whole lines in several parts of the file, such as uncovered lines. */
  has_marked_lines: boolean;
  /** The number of marked lines that `code` omits. */
  omitted_line_count: number;
  diffs: CodeDiff[];
}

interface CodeDiff {
  caption: string;
  path: string;
  line: number;
  removed_lines: string[];
  added_lines: string[];
}

interface SourceLine {
  number: number;
  parts: [prefix: string, highlight: string, suffix: string];
}

interface Waiver extends SourceLocation {
  rule: string;
  reason: string;
}

interface CheckResult {
  id: string;
  status: "passed" | "failed" | "attested" | "unverified" | "skipped";
  reason?: string;
  command?: string;
  details?: string[];
}

interface SpecItem {
  ref: string;
  title: string;
  text: string;
  assumption: boolean;
  question: string | null;
}

interface SpecNode extends SpecItem {
  kind: string | null;
  parent: number | null;
  path: string | null;
  missing: boolean;
  findings: number;
}

interface SpecEntry extends SpecItem {
  part: string;
  key: string;
  verify: string | null;
}

interface Milestone {
  id: string;
  title: string;
  /** Whether the milestone is marked complete. */
  ticked: boolean;
  done: number;
  total: number;
}

interface Contract {
  priority: string;
  archived: boolean;
  id: string;
  title: string;
  status: "planned" | "active" | "blocked" | "done" | "dropped";
  goal: string;
  milestone: string | null;
  depends_on: string[];
  requirements: string[];
  tasks: ContractTask[];
}

interface ContractTask {
  text: string;
  done: boolean;
}

interface SpecScreen {
  ref: string;
  title: string;
  layout: LayoutBlock | null;
}

interface LayoutBlock {
  el: string;
  label?: string;
  dir?: "row" | "col";
  span?: number;
  children?: LayoutBlock[];
}

type TokenGroup = "colors" | "radii" | "spacing" | "fonts" | "font_sizes" | "shadows";
type DesignTokens = { source: string } & Record<TokenGroup, Record<string, string>>;

interface Proposal {
  id: string;
  title: string;
  why: string;
  diff: string;
  /** The reason that the proposal cannot be approved. */
  obstacle?: string | null;
}

interface ReviewedProposal extends Proposal {
  decision: { approved: boolean; by: string; at: string; note: string | null };
}

interface EvalComparison {
  id: string;
  confidence: number;
  splits: SplitComparison[];
}

interface SplitComparison {
  name: string;
  cases: number;
  pass_rate: MetricChange | null;
  difference: number;
  interval: [low: number, high: number] | null;
  reading: "worse" | "better" | "within-noise" | "too-few";
  /** Cases that passed in the baseline and fail in the current results. */
  lost: string[];
  /** Cases that failed in the baseline and pass in the current results. */
  gained: string[];
  missing: string[];
  cost_usd: MetricChange | null;
}

interface EvalRun {
  id: string;
  at: string;
  eval_case_id: string;
  harness_profile_id: string | null;
  verdict: "pass" | "fail" | "unknown";
  score: number | null;
  cost_usd: number | null;
}
