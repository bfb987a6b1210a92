// The Proposals and History views. Both are read-only: the page cannot approve or reject a proposal.

/**
 * The CSS class of a diff line, by its first character.
 * @type {Record<string, string>}
 */
const DIFF_LINE_CLASSES = { "+": "added", "-": "removed", "@": "hunk" };

/** @param {string} diff */
function renderDiff(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  return createCodeBlock(lines.map(renderDiffLine));
}

/** @param {string} line */
function renderDiffLine(line) {
  const prefix = line.charAt(0);
  const className = DIFF_LINE_CLASSES[prefix] ?? "";
  if (className === "hunk") return createElement("div", "row hunk plain-row", line.replace(/^@@ | @@$/g, ""));
  return createElement(
    "div",
    `row wrapped ${className}`,
    createElement("span", "gutter", prefix),
    createElement("span", "", line.slice(1)),
  );
}

/** @param {Proposal} proposal */
function renderProposalCard({ id, title, why: rationale, diff, obstacle: approvalError }) {
  const titleRow = createElement(
    "div",
    "title",
    createElement("h2", "", title),
    approvalError && createBadge("bad", tr("cannot be approved")),
    createElement("span", "mono muted align-end", id),
  );
  return createElement(
    "article",
    "card",
    titleRow,
    createParagraph(rationale),
    createParagraph(approvalError, "error"),
    renderDiff(diff),
  );
}

function renderProposalsView() {
  if (!pageData.pending.length) {
    return [
      createViewHeader(tr("Proposals"), ""),
      createEmptyState(
        tr("No pending proposals"),
        tr("To propose a change to the spec, run:"),
        "harness spec propose TARGET --why TEXT",
      ),
    ];
  }
  const subtitle = tr(
    "This page cannot approve proposals, because an agent can also open it. Review them in a terminal.",
  );
  return [
    createViewHeader(tr("Proposals"), subtitle, createElement("code", "command", "harness spec review")),
    createPagedList(pageData.pending, renderProposalCard),
  ];
}

/** @param {ReviewedProposal} proposal */
function renderDecisionCard({ title, why: rationale, diff, decision }) {
  const tone = decision.approved ? "good" : "bad";
  const attribution = [decision.by, formatDate(decision.at)].filter(Boolean).join(" · ");
  const titleRow = createElement(
    "div",
    "title",
    createBadge(tone, decision.approved ? "approved" : "rejected"),
    createElement("h2", "", title),
    createElement("span", "muted align-end", attribution),
  );
  return createElement(
    "article",
    `card ${tone}`,
    titleRow,
    createParagraph(rationale),
    decision.note && createElement("blockquote", "", decision.note),
    createDisclosure(tr("Diff"), () => renderDiff(diff), "diff-disclosure"),
  );
}

function renderHistoryView() {
  if (!pageData.history.length) {
    const hint = tr("Approved and rejected proposals are listed here. To review proposals, run:");
    return [
      createViewHeader(tr("History"), ""),
      createEmptyState(tr("No decisions yet"), hint, "harness spec review"),
    ];
  }
  return [
    createViewHeader(tr("History"), tr("Decisions on proposals, newest first.")),
    createPagedList(pageData.history, renderDecisionCard, "stack timeline"),
  ];
}
