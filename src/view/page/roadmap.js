// The Roadmap view: milestone progress and the dependency graph of the contracts.

/** Dimensions of a graph card, in pixels. */
const CARD_LAYOUT = { width: 224, height: 84, columnGap: 48, rowGap: 12 };
const MAX_CARD_COUNT = 150;

/** @type {Record<string, Tone>} */
const ROADMAP_STATUS_TONES = {
  ready: "plain",
  active: "info",
  blocked: "bad",
  done: "good",
  dropped: "plain",
};

/** @typedef {{column: number, x: number, y: number}} CardPosition */
/** @typedef {{status: string, reason: string}} RoadmapStatus */

function renderRoadmapView() {
  if (!pageData.contracts.length && !pageData.milestones.length) {
    const hint = tr("List milestones in ROADMAP.md, then create contracts that implement them:");
    return [
      createViewHeader(tr("Roadmap"), ""),
      createEmptyState(tr("No milestones or contracts yet"), hint, "harness contract new TITLE"),
    ];
  }
  const graphContainer = createElement("div");
  const filterInput = createFilterInput(tr("Filter contracts"), updateGraph);

  function updateGraph() {
    const matchesQuery = createQueryMatcher(filterInput.value);
    const includeArchived = filterInput.value !== "";
    const contracts = pageData.contracts.filter(
      ({ archived, id, title, milestone }) =>
        (includeArchived || !archived) && matchesQuery(id, title, milestone),
    );
    const content = contracts.length
      ? renderDependencyGraph(contracts)
      : createEmptyState(
          tr("No matching contracts"),
          tr("The filter searches contract IDs, titles and milestone IDs."),
        );
    replaceChildren(graphContainer, content);
  }

  updateGraph();
  return [
    createViewHeader(
      tr("Roadmap"),
      tr("Each contract is shown to the right of its dependencies."),
      filterInput,
    ),
    pageData.milestones.length > 0 &&
      createSection(tr("Milestones"), createPagedList(pageData.milestones, renderMilestoneCard, "grid")),
    createSection(tr("Dependencies"), graphContainer),
  ];
}

/** @param {Milestone} milestone */
function renderMilestoneCard({ id, title, ticked: isComplete, done: doneCount, total: totalCount }) {
  const progressText = tr("{} of {} done", doneCount, formatCount(totalCount, tr("contract")));
  return createElement(
    "div",
    "card milestone",
    createElement("strong", "", `${id}: ${title}`),
    createBadge(isComplete ? "good" : "plain", progressText),
    createElement("progress", {
      max: totalCount || 1,
      value: doneCount,
      "aria-label": tr("Progress of {}", id),
    }),
  );
}

/** @param {Contract} contract */
function isContractClosed({ status }) {
  return status === "done" || status === "dropped";
}

/** @param {Contract[]} contracts */
function indexContractsById(contracts) {
  return new Map(contracts.map((contract) => [contract.id, contract]));
}

/**
 * Selects up to `MAX_CARD_COUNT` of `contracts`, open ones first, and adds up to that many direct
 * dependencies.
 * @param {Contract[]} contracts
 */
function selectVisibleContracts(contracts) {
  const contractsById = indexContractsById(pageData.contracts);
  const sortedContracts = [...contracts].sort(
    (left, right) => Number(isContractClosed(left)) - Number(isContractClosed(right)),
  );
  const selectedContracts = sortedContracts.slice(0, MAX_CARD_COUNT);
  const dependencyIds = selectedContracts.flatMap((contract) => contract.depends_on).slice(0, MAX_CARD_COUNT);
  const dependencies = dependencyIds.flatMap((id) => contractsById.get(id) ?? []);
  return indexContractsById([...selectedContracts, ...dependencies]);
}

/**
 * Positions each contract one column after its rightmost dependency.
 * @param {Map<string, Contract>} contractsById
 */
function computeCardPositions(contractsById) {
  /** @type {Map<string, CardPosition>} */
  const positions = new Map();
  /** @type {number[]} */
  const rowCountByColumn = [];
  // Visiting each contract only once prevents infinite recursion on a dependency cycle.
  const visitedIds = new Set();

  /** @param {string} id @returns {number} The card's column, or -1 if it has no position. */
  function assignPosition(id) {
    const contract = contractsById.get(id);
    if (!contract || visitedIds.has(id)) return positions.get(id)?.column ?? -1;
    visitedIds.add(id);
    let column = 0;
    for (const dependencyId of contract.depends_on) {
      column = Math.max(column, assignPosition(dependencyId) + 1);
    }
    const row = rowCountByColumn[column] ?? 0;
    rowCountByColumn[column] = row + 1;
    const x = column * (CARD_LAYOUT.width + CARD_LAYOUT.columnGap);
    const y = row * (CARD_LAYOUT.height + CARD_LAYOUT.rowGap);
    positions.set(id, { column, x, y });
    return column;
  }

  for (const id of contractsById.keys()) assignPosition(id);
  return positions;
}

function indexRoadmapStatuses() {
  /** @type {Map<string, RoadmapStatus>} */
  const statusesById = new Map();
  for (const [status, entries] of Object.entries(pageData.board)) {
    for (const entry of entries) statusesById.set(entry.id, { status, reason: entry.why ?? "" });
  }
  return statusesById;
}

/** @param {Contract} contract @param {RoadmapStatus} roadmapStatus @param {CardPosition} position */
function renderGraphCard({ id, title, priority, milestone }, { status, reason }, { x, y }) {
  const card = createElement(
    "div",
    { class: "card", role: "listitem", title: `${id}: ${title}\n${reason}` },
    createElement("strong", "", title),
    createElement(
      "span",
      "",
      createBadge(ROADMAP_STATUS_TONES[status], status),
      ` ${priority} ${milestone ?? ""}`,
    ),
    createElement("span", "muted", reason || id),
  );
  card.style.left = `${x}px`;
  card.style.top = `${y}px`;
  card.style.width = `${CARD_LAYOUT.width}px`;
  card.style.height = `${CARD_LAYOUT.height}px`;
  return card;
}

/**
 * Renders a Bézier curve from the right side of `source` to the left side of `target`.
 * @param {CardPosition} source
 * @param {CardPosition} target
 */
function renderGraphEdge(source, target) {
  const startX = source.x + CARD_LAYOUT.width;
  const startY = source.y + CARD_LAYOUT.height / 2;
  const endX = target.x;
  const endY = target.y + CARD_LAYOUT.height / 2;
  const controlOffset = CARD_LAYOUT.columnGap / 2;
  const controlPoints = `${startX + controlOffset} ${startY} ${endX - controlOffset} ${endY}`;
  return createSvgElement("path", { d: `M${startX} ${startY}C${controlPoints} ${endX} ${endY}` });
}

/** @param {Contract[]} contracts */
function renderDependencyGraph(contracts) {
  const visibleContracts = selectVisibleContracts(contracts);
  const positions = computeCardPositions(visibleContracts);
  const statusesById = indexRoadmapStatuses();
  const width = Math.max(...[...positions.values()].map(({ x }) => x)) + CARD_LAYOUT.width;
  const height = Math.max(...[...positions.values()].map(({ y }) => y)) + CARD_LAYOUT.height;
  const edgeLayer = createSvgElement("svg", { width, height, "aria-hidden": "true" });
  const cardLayer = createElement("div", { role: "list" });
  for (const [id, position] of positions) {
    const contract = /** @type {Contract} */ (visibleContracts.get(id));
    const roadmapStatus = statusesById.get(id) ?? { status: contract.status, reason: "" };
    cardLayer.append(renderGraphCard(contract, roadmapStatus, position));
    for (const dependencyId of contract.depends_on) {
      const dependencyPosition = positions.get(dependencyId);
      if (dependencyPosition) edgeLayer.append(renderGraphEdge(dependencyPosition, position));
    }
  }
  const omittedCount = contracts.filter((contract) => !visibleContracts.has(contract.id)).length;
  const omittedText = tr(
    "{} not shown. Filter by milestone or title.",
    formatCount(omittedCount, tr("more contract")),
  );
  return [
    createElement(
      "div",
      { class: "dependencies", tabindex: 0 },
      createElement("div", "", edgeLayer, cardLayer),
    ),
    omittedCount > 0 && createParagraph(omittedText, "muted"),
  ];
}
