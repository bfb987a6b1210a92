// The Structure view: the spec's nodes as a tree diagram. Only the children of expanded nodes are rendered.

/** The index of the virtual parent of the top-level nodes. */
const ROOT_INDEX = -1;
/** The maximum number of nodes that automatic expansion shows. */
const MAX_INITIAL_NODE_COUNT = 150;
const INITIAL_CHILD_LIMIT = 25;
const CHILD_LIMIT_INCREMENT = 100;

/** @typedef {(node: SpecNode) => boolean} NodePredicate */

/** @param {SpecNode} node */
function renderNodeBadges(node) {
  return [
    node.missing && createBadge("bad", "missing"),
    (node.assumption || node.question) && createBadge("warn", "assumption"),
    node.findings > 0 && createBadge("info", formatCount(node.findings, tr("finding"))),
  ];
}

/**
 * Builds the tree of the nodes that match `predicate` and their ancestors. Each result is keyed by node
 * index.
 * @param {NodePredicate} predicate
 */
function buildFilteredTree(predicate) {
  const isMatch = pageData.nodes.map(predicate);
  const isIncluded = [...isMatch];
  const missingDescendantCounts = pageData.nodes.map(() => 0);
  // Parents precede their children, so one reverse pass propagates values to all ancestors.
  for (let index = pageData.nodes.length - 1; index >= 0; index--) {
    const { parent, missing } = pageData.nodes[index];
    if (parent === null) continue;
    isIncluded[parent] ||= isIncluded[index];
    missingDescendantCounts[parent] += missingDescendantCounts[index] + Number(missing);
  }
  /** @type {Map<number, number[]>} */
  const childrenByParent = new Map([[ROOT_INDEX, []]]);
  for (const [index, node] of pageData.nodes.entries()) {
    if (!isIncluded[index]) continue;
    childrenByParent.set(index, []);
    childrenByParent.get(node.parent ?? ROOT_INDEX)?.push(index);
  }
  return { isMatch, missingDescendantCounts, childrenByParent };
}

class StructureDiagram {
  element = createElement("div", "diagram card");
  detailPanel = createElement("aside", { class: "card detail", "aria-live": "polite" });
  tree = buildFilteredTree(() => true);
  /**
   * The maximum number of visible children, by node index. Collapsed nodes have no entry.
   * @type {Map<number, number>}
   */
  childLimits = new Map();
  selectedIndex = 0;

  /** @param {NodePredicate} predicate @returns {number} The number of matching nodes. */
  applyFilter(predicate) {
    this.tree = buildFilteredTree(predicate);
    this.expandInitialLevels();
    this.renderTree();
    this.selectNode(Math.max(0, this.tree.isMatch.indexOf(true)));
    return this.tree.isMatch.filter(Boolean).length;
  }

  /**
   * Expands only complete levels, up to `MAX_INITIAL_NODE_COUNT` nodes, so that a large tree starts as an
   * overview.
   */
  expandInitialLevels() {
    this.childLimits.clear();
    let level = [ROOT_INDEX];
    let visibleCount = 0;
    while (level.length) {
      const nextLevel = level.flatMap((index) => this.getChildIndexes(index).slice(0, INITIAL_CHILD_LIMIT));
      visibleCount += nextLevel.length;
      if (visibleCount > MAX_INITIAL_NODE_COUNT) break;
      for (const index of level) this.childLimits.set(index, INITIAL_CHILD_LIMIT);
      level = nextLevel;
    }
  }

  /** @param {number} index */
  getChildIndexes(index) {
    return this.tree.childrenByParent.get(index) ?? [];
  }

  /** @param {number} index */
  isExpanded(index) {
    return this.getChildIndexes(index).length > 0 && this.childLimits.has(index);
  }

  renderTree() {
    const content = this.getChildIndexes(ROOT_INDEX).length
      ? this.renderChildList(ROOT_INDEX)
      : createElement("p", "muted", tr("No matching nodes."));
    replaceChildren(this.element, content);
  }

  /** @param {number} index */
  focusNode(index) {
    document.getElementById(`node-${index}`)?.focus();
  }

  /** @param {number} parentIndex @returns {HTMLElement} */
  renderChildList(parentIndex) {
    const childIndexes = this.getChildIndexes(parentIndex);
    const childLimit = this.childLimits.get(parentIndex) ?? 0;
    const items = childIndexes.slice(0, childLimit).map((index) => this.renderSubtree(index));
    const hiddenCount = childIndexes.length - childLimit;
    if (hiddenCount > 0) {
      const label = tr("{} more…", formatNumber(hiddenCount));
      const moreButton = createButton(label, () => this.showMoreChildren(parentIndex), "button more-nodes");
      items.push(createElement("li", "", moreButton));
    }
    return createElement("ul", "", items);
  }

  /** @param {number} parentIndex */
  showMoreChildren(parentIndex) {
    const previousLimit = this.childLimits.get(parentIndex) ?? 0;
    this.childLimits.set(parentIndex, previousLimit + CHILD_LIMIT_INCREMENT);
    this.renderTree();
    this.focusNode(this.getChildIndexes(parentIndex)[previousLimit]);
  }

  /** @param {number} index */
  renderSubtree(index) {
    const isExpanded = this.isExpanded(index);
    const nodeButton = this.renderNodeButton(index, isExpanded);
    const nodeRow = createElement("div", "node-row", nodeButton);
    if (this.getChildIndexes(index).length) {
      nodeButton.setAttribute("aria-expanded", String(isExpanded));
      nodeRow.append(this.renderToggleButton(index, isExpanded));
    }
    return createElement("li", "", nodeRow, isExpanded && this.renderChildList(index));
  }

  /** @param {number} index @param {boolean} isExpanded */
  renderToggleButton(index, isExpanded) {
    const actionName = isExpanded ? tr("Collapse") : tr("Expand");
    const label = isExpanded ? "−" : `+${this.getChildIndexes(index).length}`;
    return createButton(label, () => this.setExpanded(index, !isExpanded), {
      class: "toggle",
      // The toggle is not a tab stop, because the arrow keys on the node button have the same effect.
      tabindex: -1,
      "aria-label": `${actionName} ${pageData.nodes[index].title}`,
    });
  }

  /** @param {number} index @param {boolean} isExpanded */
  renderNodeButton(index, isExpanded) {
    const node = pageData.nodes[index];
    const hiddenMissingCount = isExpanded ? 0 : this.tree.missingDescendantCounts[index];
    const missingBadge =
      hiddenMissingCount > 0 && createBadge("bad", tr("{} missing in subtree", hiddenMissingCount));
    const kindLabel = node.kind && createElement("span", "kind", node.kind);
    const content = [
      createElement("span", "name", createElement("strong", "", node.title), kindLabel),
      node.path && createElement("span", "mono muted path", node.path),
      createElement("span", "node-badges", renderNodeBadges(node), missingBadge),
    ];
    const classNames = [
      "node",
      node.missing && "missing",
      node.assumption && "assumption",
      !this.tree.isMatch[index] && "unmatched",
    ];
    const button = createButton(content, () => this.selectNode(index), {
      id: `node-${index}`,
      class: classNames.filter(Boolean).join(" "),
      "aria-current": String(index === this.selectedIndex),
    });
    button.addEventListener("focus", () => this.selectNode(index));
    button.addEventListener("keydown", (event) => this.handleNodeKeydown(event, index));
    return button;
  }

  /** @param {number} index @param {boolean} isExpanded */
  setExpanded(index, isExpanded) {
    if (isExpanded) this.childLimits.set(index, INITIAL_CHILD_LIMIT);
    else this.childLimits.delete(index);
    this.renderTree();
    this.focusNode(index);
  }

  /**
   * Focuses the visible node before or after node `index`.
   * @param {number} index
   * @param {-1 | 1} offset
   */
  focusAdjacentNode(index, offset) {
    const nodeButtons = [...this.element.querySelectorAll("button")].filter((button) =>
      button.matches(".node"),
    );
    const buttonIndex = nodeButtons.findIndex((button) => button.id === `node-${index}`);
    nodeButtons[buttonIndex + offset]?.focus();
  }

  /** @param {KeyboardEvent} event @param {number} index */
  handleNodeKeydown(event, index) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    switch (event.key) {
      case "ArrowDown":
        this.focusAdjacentNode(index, 1);
        break;
      case "ArrowUp":
        this.focusAdjacentNode(index, -1);
        break;
      case "ArrowRight":
        if (this.isExpanded(index)) this.focusNode(this.getChildIndexes(index)[0]);
        else this.setExpanded(index, true);
        break;
      case "ArrowLeft":
        if (this.isExpanded(index)) this.setExpanded(index, false);
        else this.focusNode(pageData.nodes[index].parent ?? index);
        break;
      default:
        return;
    }
    event.preventDefault();
  }

  /** @param {number} index */
  selectNode(index) {
    document.getElementById(`node-${this.selectedIndex}`)?.setAttribute("aria-current", "false");
    this.element.querySelector(`#node-${index}`)?.setAttribute("aria-current", "true");
    this.selectedIndex = index;
    replaceChildren(this.detailPanel, renderNodeDetail(pageData.nodes[index]));
  }
}

/** @param {SpecNode} node */
function renderNodeDetail(node) {
  const titleRow = createElement(
    "div",
    "title",
    createElement("h2", "", node.title),
    node.path && createElement("code", "", node.path),
    renderNodeBadges(node),
    createElement("span", "mono muted align-end", node.ref),
  );
  return [
    titleRow,
    createParagraph(node.text),
    node.missing && createElement("p", "error", tr("Drift: no file matches this node's path.")),
    renderOpenQuestion(node),
  ];
}

function renderUndeclaredDirectories() {
  const directoryList = createPagedList(
    pageData.undeclared,
    (directory) => createElement("code", "undeclared-directory", directory),
    "chips",
  );
  const titleRow = createElement(
    "div",
    "title",
    createBadge("bad", tr("undeclared")),
    tr("Code outside all declared paths"),
    directoryList,
  );
  return createElement("div", "card undeclared", titleRow);
}

/** @param {SpecNode} node */
function isNodeUnresolved(node) {
  return node.missing || node.assumption || Boolean(node.question);
}

function renderStructureView() {
  if (!pageData.nodes.length) {
    const hint = tr("To generate a draft `STRUCTURE.md` from the existing code, run:");
    return [
      createViewHeader(tr("Structure"), ""),
      createEmptyState(tr("No structure yet"), hint, "harness spec reverse"),
    ];
  }
  const diagram = new StructureDiagram();
  const countLabel = createElement("span", { class: "muted", role: "status" });
  const filterInput = createFilterInput(tr("Filter nodes"), updateDiagram);
  const unresolvedCheckbox = createElement("input", { type: "checkbox" });

  function updateDiagram() {
    const matchesQuery = createQueryMatcher(filterInput.value);
    const unresolvedOnly = unresolvedCheckbox.checked;
    const matchCount = diagram.applyFilter(
      (node) =>
        (!unresolvedOnly || isNodeUnresolved(node)) &&
        matchesQuery(node.title, node.path, node.kind, node.text),
    );
    countLabel.textContent = tr(
      "{} of {}",
      formatNumber(matchCount),
      formatCount(pageData.nodes.length, tr("node")),
    );
  }

  unresolvedCheckbox.addEventListener("change", updateDiagram);
  updateDiagram();
  return [
    createViewHeader(
      tr("Structure"),
      tr("Use the arrow keys to select, collapse and expand nodes."),
      countLabel,
      createElement("label", "inline-label", unresolvedCheckbox, tr("Drift and assumptions")),
      filterInput,
    ),
    pageData.undeclared.length > 0 && renderUndeclaredDirectories(),
    diagram.element,
    diagram.detailPanel,
  ];
}
