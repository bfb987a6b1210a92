// The Verdict view: the verdict, the checks, and each finding with its source excerpt.

/** @type {Record<string, Tone>} */
const VERDICT_TONES = { pass: "good", flag: "warn", block: "bad" };
/** @type {Record<CheckResult["status"], Tone>} */
const CHECK_TONES = { passed: "good", failed: "bad", attested: "info", unverified: "warn", skipped: "plain" };
/** A status badge with more checks than this shows their count instead of their IDs. */
const MAX_LISTED_CHECK_COUNT = 3;

function getVerdictTone() {
  return pageData.verdict ? VERDICT_TONES[pageData.verdict] : "plain";
}

function renderVerdictView() {
  const { verdict, checks, findings, waived } = pageData;
  return [
    renderVerdictBanner(),
    checks.length > 0 && renderCheckList(),
    findings.length > 0 && renderFindingList(),
    verdict &&
      !findings.length &&
      createEmptyState(
        tr("No findings"),
        tr("To check all files, including unchanged ones, run:"),
        "harness check --all",
      ),
    !verdict &&
      createEmptyState(tr("The checks could not run"), tr("Fix the error above, then run:"), "harness check"),
    waived.length > 0 && renderWaiverSection(),
  ];
}

function renderVerdictBanner() {
  const tone = getVerdictTone();
  const icon = createElement("span", { class: "verdict-icon", "aria-hidden": "true" }, TONE_ICONS[tone]);
  const summary = createElement(
    "div",
    "",
    createElement("h1", "", pageData.verdict?.toUpperCase() ?? tr("No verdict")),
    createParagraph(pageData.headline, "headline"),
    createParagraph(pageData.comparison, "muted"),
  );
  return createElement("header", `banner ${tone}`, icon, summary);
}

/** @param {CheckResult[]} checks A non-empty list of checks with the same status. */
function renderCheckStatusBadge(checks) {
  const { status } = checks[0];
  const label =
    checks.length > MAX_LISTED_CHECK_COUNT
      ? formatNumber(checks.length)
      : checks.map(({ id }) => id).join(", ");
  return createBadge(CHECK_TONES[status], `${status}: ${label}`);
}

/** Renders the checks collapsed to one line, so that the findings are visible without scrolling. */
function renderCheckList() {
  const checksByStatus = groupBy(pageData.checks, (check) => check.status);
  const badges = [...checksByStatus.values()].map(renderCheckStatusBadge);
  return createDisclosure(
    [createElement("strong", "", tr("Checks")), badges],
    () => createPagedList(pageData.checks, renderCheckRow, "divided-list"),
    "card flush checks",
  );
}

function createRuleSelect() {
  const select = createElement("select", { "aria-label": tr("Rule") });
  select.append(createElement("option", { value: "" }, tr("All rules")));
  for (const [ruleId, findings] of groupBy(pageData.findings, (finding) => finding.rule)) {
    select.append(createElement("option", { value: ruleId }, `${ruleId} (${formatNumber(findings.length)})`));
  }
  return select;
}

function renderFindingList() {
  const listContainer = createElement("div");
  const countLabel = createElement("span", { class: "muted", role: "status" });
  const filterInput = createFilterInput(tr("Filter findings"), updateFindingList);
  const ruleSelect = createRuleSelect();

  function updateFindingList() {
    const matchesQuery = createQueryMatcher(filterInput.value);
    const selectedRule = ruleSelect.value;
    const findings = pageData.findings.filter(
      (finding) =>
        (!selectedRule || finding.rule === selectedRule) &&
        matchesQuery(finding.level, finding.rule, formatLocation(finding), finding.message),
    );
    countLabel.textContent = tr(
      "{} of {}",
      formatNumber(findings.length),
      formatNumber(pageData.findings.length),
    );
    const content = findings.length
      ? createPagedList(findings, renderFindingCard)
      : createEmptyState(
          tr("No matching findings"),
          tr("The filter searches levels, rules, paths and messages."),
        );
    replaceChildren(listContainer, content);
  }

  ruleSelect.addEventListener("change", updateFindingList);
  updateFindingList();
  const header = createElement(
    "div",
    "heading",
    createElement("h2", "", tr("Findings "), countLabel),
    createElement("div", "toolbar", ruleSelect, filterInput),
  );
  return createElement("section", "", header, listContainer);
}

/** @param {SourceLocation} location */
function formatLocation({ path, line }) {
  return path && line ? `${path}:${line}` : path;
}

/** @param {Finding} finding */
function renderFindingCard(finding) {
  const { level, before: baseLines, code: currentLines, details, output, help } = finding;
  const tone = VERDICT_TONES[level];
  const titleRow = createElement(
    "div",
    "title",
    createBadge(tone, level),
    createElement("h3", "mono", finding.rule),
    createElement("span", "mono muted align-end", formatLocation(finding)),
  );
  const card = createElement("article", `card finding ${tone}`, titleRow, createParagraph(finding.message));
  if (details.length) card.append(renderDetailList(details));
  if (baseLines.length) {
    card.append(
      createElement("p", "caption", tr("Before")),
      createCodeBlock(baseLines.map(renderSourceLine)),
    );
  }
  if (currentLines.length) {
    if (baseLines.length) card.append(createElement("p", "caption", tr("After")));
    card.append(
      finding.has_marked_lines
        ? renderMarkedExcerpt(finding)
        : createCodeBlock(currentLines.map(renderSourceLine)),
    );
  }
  card.append(...finding.diffs.map(renderCodeDiff));
  if (output.length) {
    const outputRows = output.map((line) => createElement("div", "row plain-row", line));
    card.append(createElement("p", "caption", tr("Output")), createCodeBlock(outputRows));
  }
  if (help) {
    card.append(
      createElement("p", "prose muted", createElement("strong", "", tr("Help ")), renderCodeSpans(help)),
    );
  }
  return card;
}

/** @param {string[]} details */
function renderDetailList(details) {
  const items = details.map((detail) => createElement("li", "", renderCodeSpans(detail)));
  return createElement("ul", "details", items);
}

/** @param {Finding} finding */
function renderMarkedExcerpt({ code: lines, omitted_line_count: omittedCount }) {
  const rows = lines.map((line, index) => {
    const followsGap = index > 0 && line.number > lines[index - 1].number + 1;
    const row = renderSourceLine(line);
    row.classList.toggle("after-gap", followsGap);
    return row;
  });
  const omittedRow =
    omittedCount > 0 &&
    createElement("div", "row plain-row muted", tr("Marked lines not shown: {}", formatNumber(omittedCount)));
  const block = createCodeBlock(rows, omittedRow);
  block.classList.add("marked-excerpt");
  return block;
}

/** @param {CodeDiff} diff */
function renderCodeDiff(diff) {
  const location = createElement("span", "mono muted", formatLocation(diff));
  const lines = [
    ...diff.removed_lines.map((line) => `-${line}`),
    ...diff.added_lines.map((line) => `+${line}`),
  ];
  return createElement(
    "figure",
    "code-diff",
    createElement("figcaption", "", location, " ", renderCodeSpans(diff.caption)),
    createCodeBlock(lines.map(renderDiffLine)),
  );
}

/** @param {SourceLine} line */
function renderSourceLine({ number: lineNumber, parts: [prefix, highlight, suffix] }) {
  const gutter = createElement("span", "gutter", lineNumber);
  const text = createElement("span", "", prefix, highlight && createElement("mark", "", highlight), suffix);
  return createElement("div", highlight ? "row highlighted" : "row", gutter, text);
}

/** @param {CheckResult} check */
function renderCheckRow({ id, status, command, reason, details }) {
  const titleRow = createElement(
    "div",
    "title",
    createBadge(CHECK_TONES[status], status),
    createElement("strong", "", id),
    command && createElement("span", "mono muted", command),
    reason && createElement("span", "muted align-end", renderCodeSpans(reason)),
  );
  return details ? createElement("div", "", titleRow, renderDetailList(details)) : titleRow;
}

function renderWaiverSection() {
  const waiverList = createDisclosure(
    formatCount(pageData.waived.length, tr("finding")),
    () => createPagedList(pageData.waived, renderWaiverRow, "divided-list"),
    "card flush",
  );
  return createSection(tr("Waived"), waiverList);
}

/** @param {Waiver} waiver */
function renderWaiverRow(waiver) {
  return createElement(
    "div",
    "title",
    createElement("strong", "mono", waiver.rule),
    waiver.reason,
    createElement("span", "mono muted align-end", formatLocation(waiver)),
  );
}
