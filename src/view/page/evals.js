// The Evals view. Horizontal chart coordinates are percentages, so that text does not scale with the width.

/** @type {Record<SplitComparison["reading"], [tone: Tone, label: string]>} */
const COMPARISON_BADGES = {
  worse: ["bad", "worse"],
  better: ["good", "better"],
  "within-noise": ["info", tr("within noise")],
  "too-few": ["plain", tr("too few cases to compare")],
};
/** @type {Record<EvalRun["verdict"], Tone>} */
const RUN_TONES = { pass: "good", fail: "bad", unknown: "plain" };
const CASE_PAGE_SIZE = 8;

/** @param {number} fraction */
function formatPercent(fraction) {
  return `${Number((fraction * 100).toFixed(1))}%`;
}

/** @param {number} value */
function formatSignedNumber(value, decimalCount = 3) {
  const sign = value < 0 ? "−" : "+";
  return `${sign}${Math.abs(value).toFixed(decimalCount)}`;
}

/** @param {number} amount */
function formatDollars(amount) {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

/** @param {string} label @param {number} height @param {Child[]} shapes */
function createChart(label, height, ...shapes) {
  return createSvgElement(
    "svg",
    { class: "chart", role: "img", "aria-label": label, width: "100%", height },
    shapes,
  );
}

/** @param {string} caption @param {Child[]} shapes */
function createCaptionedChart(caption, ...shapes) {
  return createElement(
    "figure",
    "",
    createElement("figcaption", "", caption),
    createChart(caption, 52, shapes),
  );
}

/**
 * Returns the limit of a symmetric axis that contains the difference and interval of all `splits`.
 * @param {SplitComparison[]} splits
 */
function computeAxisLimit(splits) {
  const values = splits.flatMap((split) => [split.difference, ...(split.interval ?? [])]);
  const maxMagnitude = values.reduce((maximum, value) => Math.max(maximum, Math.abs(value ?? 0)), 0);
  return [0.1, 0.25, 0.5, 1].find((limit) => limit >= maxMagnitude) ?? Math.ceil(maxMagnitude);
}

/** @param {SplitComparison} split @param {number} axisLimit */
function renderIntervalChart({ difference, interval }, axisLimit) {
  const scaleX = (/** @type {number} */ value) => formatPercent(0.5 + (value / axisLimit) * 0.48);
  const intervalText = interval
    ? ` (${formatSignedNumber(interval[0])} to ${formatSignedNumber(interval[1])})`
    : "";
  const caption = tr("Change in score {}{}", formatSignedNumber(difference), intervalText);
  const ticks = [-1, -0.5, 0, 0.5, 1].map((fraction) => {
    const x = scaleX(fraction * axisLimit);
    return createSvgElement("line", { class: fraction === 0 ? "zero" : "tick", x1: x, x2: x, y1: 2, y2: 34 });
  });
  const axisLabels = [
    createSvgElement("text", { x: "0%", y: 49, "text-anchor": "start" }, formatSignedNumber(-axisLimit, 2)),
    createSvgElement("text", { x: "50%", y: 49, "text-anchor": "middle" }, "0"),
    createSvgElement("text", { x: "100%", y: 49, "text-anchor": "end" }, formatSignedNumber(axisLimit, 2)),
  ];
  const intervalLine =
    interval &&
    createSvgElement("line", {
      class: "interval",
      x1: scaleX(interval[0]),
      x2: scaleX(interval[1]),
      y1: 18,
      y2: 18,
    });
  const point = createSvgElement("circle", { class: "point", cx: scaleX(difference), cy: 18, r: 6 });
  return createCaptionedChart(caption, ticks, axisLabels, intervalLine, point);
}

/**
 * @param {"before" | "after"} series The label and the CSS class.
 * @param {number} passRate
 * @param {number} y
 */
function renderPassRateBar(series, passRate, y) {
  const geometry = { x: "20%", y, height: 14, rx: 4 };
  return [
    createSvgElement("text", { x: 0, y: y + 11 }, series),
    createSvgElement("rect", { class: "track", width: "80%", ...geometry }),
    createSvgElement("rect", { class: series, width: formatPercent(passRate * 0.8), ...geometry }),
  ];
}

/** @param {MetricChange} passRate */
function renderPassRateChart({ before, after }) {
  const caption = tr("Pass rate {} → {}", formatPercent(before), formatPercent(after));
  return createCaptionedChart(
    caption,
    renderPassRateBar("before", before, 3),
    renderPassRateBar("after", after, 24),
  );
}

/** @param {string} label @param {string[]} caseNames */
function renderCaseList(label, caseNames) {
  if (!caseNames.length) return null;
  const summary = createElement("span", "muted", `${formatNumber(caseNames.length)} ${label}`);
  const chips = createPagedList(
    caseNames,
    (name) => createElement("code", "", name),
    "chips",
    CASE_PAGE_SIZE,
  );
  return createElement("div", "title cases", summary, chips);
}

/** @param {SplitComparison} split @param {number} axisLimit */
function renderSplitRow(split, axisLimit) {
  const [tone, label] = COMPARISON_BADGES[split.reading];
  const cost = split.cost_usd;
  const costText = cost && ` · ${formatDollars(cost.before)} → ${formatDollars(cost.after)}`;
  const titleRow = createElement(
    "div",
    "title",
    createElement("h3", "", split.name),
    createBadge(tone, label),
    createElement("span", "muted align-end", formatCount(split.cases, tr("case")), costText),
  );
  const charts =
    split.cases > 0 &&
    createElement(
      "div",
      "charts",
      renderIntervalChart(split, axisLimit),
      split.pass_rate && renderPassRateChart(split.pass_rate),
    );
  return createElement(
    "div",
    `split ${tone}`,
    titleRow,
    charts,
    renderCaseList(tr("newly failing"), split.lost),
    renderCaseList(tr("newly passing"), split.gained),
    renderCaseList("missing", split.missing),
  );
}

/** @param {EvalComparison} comparison */
function renderComparisonSection({ id, confidence, splits }) {
  const axisLimit = computeAxisLimit(splits);
  const rows = createPagedList(splits, (split) => renderSplitRow(split, axisLimit), "divided-list");
  const hint = tr("Compared with the baseline, with {} confidence intervals.", formatPercent(confidence));
  return createSection(id, createElement("div", "card flush", rows), createElement("p", "muted hint", hint));
}

/** @param {EvalRun[]} runs */
function formatMeanScore(runs) {
  const scores = runs.flatMap((run) => run.score ?? []);
  if (!scores.length) return null;
  const meanScore = scores.reduce((sum, score) => sum + score) / scores.length;
  return tr(" · mean score {}", meanScore.toFixed(2));
}

/** @param {string} profileName @param {EvalRun[]} runs */
function renderProfileRow(profileName, runs) {
  const runsByVerdict = groupBy(runs, (run) => run.verdict);
  const barSegments = [];
  const badges = [];
  const segmentLabels = [];
  let precedingRunCount = 0;
  for (const [verdict, tone] of Object.entries(RUN_TONES)) {
    const runCount = runsByVerdict.get(verdict)?.length;
    if (!runCount) continue;
    const x = formatPercent(precedingRunCount / runs.length);
    const width = formatPercent(runCount / runs.length);
    barSegments.push(createSvgElement("rect", { class: `bar-segment ${tone}`, x, width, height: 16, rx: 4 }));
    badges.push(createBadge(tone, `${formatNumber(runCount)} ${verdict}`));
    segmentLabels.push(`${runCount} ${verdict}`);
    precedingRunCount += runCount;
  }
  const summary = createElement(
    "span",
    "muted align-end",
    formatCount(runs.length, tr("run")),
    formatMeanScore(runs),
  );
  return createElement(
    "div",
    "split",
    createElement("div", "title", createElement("h3", "", profileName), badges, summary),
    createChart(segmentLabels.join(", "), 16, barSegments),
  );
}

/** @param {EvalRun} run */
function renderRunRow(run) {
  const metadata = [
    typeof run.score === "number" && `score ${run.score}`,
    typeof run.cost_usd === "number" && formatDollars(run.cost_usd),
    formatDate(run.at),
  ];
  return createElement(
    "div",
    "title",
    createBadge(RUN_TONES[run.verdict], run.verdict),
    createElement("strong", "", run.eval_case_id),
    createElement("span", "muted", run.harness_profile_id),
    createElement("span", "muted align-end", metadata.filter(Boolean).join(" · ")),
  );
}

function renderRunsSection() {
  const runsByProfile = groupBy(pageData.eval_runs, (run) => run.harness_profile_id ?? tr("No profile"));
  const profileRows = createPagedList(
    [...runsByProfile],
    ([profileName, runs]) => renderProfileRow(profileName, runs),
    "divided-list",
  );
  const runList = createDisclosure(
    tr("All runs, newest first"),
    () => createPagedList(pageData.eval_runs, renderRunRow, "divided-list"),
    "card flush",
  );
  return createSection(
    tr("Runs by profile"),
    createElement("div", "stack", createElement("div", "card flush", profileRows), runList),
  );
}

function renderEvalsView() {
  if (!pageData.evals.length && !pageData.eval_runs.length) {
    const hint = tr("Set `results` and `baseline` in a `[verify.ID]` table, then run the command:");
    return [
      createViewHeader(tr("Evals"), ""),
      createEmptyState(tr("No eval results yet"), hint, "harness verify ID"),
    ];
  }
  return [
    createViewHeader(tr("Evals"), tr("Results compared case by case.")),
    pageData.evals.map(renderComparisonSection),
    pageData.eval_runs.length > 0 && renderRunsSection(),
  ];
}
