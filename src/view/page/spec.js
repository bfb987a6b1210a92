// The Spec view: requirements with their contracts, open questions, and the other spec entries.

/** @type {Record<Contract["status"], Tone>} */
const CONTRACT_TONES = { planned: "plain", active: "info", blocked: "bad", done: "good", dropped: "plain" };
/** Section titles by `SpecEntry.part`, in display order. Requirements are rendered separately. */
const SPEC_SECTION_TITLES = {
  constitution: tr("Constitution"),
  decision: tr("Decisions"),
  "design-rule": tr("Design rules"),
  design: tr("Design"),
  step: tr("Steps"),
};

function renderSpecView() {
  const unresolvedItems = [...pageData.entries, ...pageData.nodes].filter(
    (item) => item.assumption || item.question,
  );
  if (!pageData.entries.length && !pageData.contracts.length && !unresolvedItems.length) {
    const hint = tr("To generate a draft spec from a project description, run:");
    return [
      createViewHeader(tr("Spec"), ""),
      createEmptyState(tr("No spec yet"), hint, 'harness spec init "DESCRIPTION"'),
    ];
  }
  const sectionContainer = createElement("div");
  const filterInput = createFilterInput(tr("Filter the spec"), updateSections);

  function updateSections() {
    const sections = renderSpecSections(unresolvedItems, createQueryMatcher(filterInput.value));
    const content = sections.length
      ? sections
      : createEmptyState(tr("No matching entries"), tr("The filter searches references, titles and text."));
    replaceChildren(sectionContainer, content);
  }

  updateSections();
  return [
    createViewHeader(
      tr("Spec"),
      tr("The project's requirements and the contracts that implement them."),
      filterInput,
    ),
    sectionContainer,
  ];
}

/** Returns the contracts that reference no existing requirement. */
function findUnlinkedContracts() {
  const requirements = pageData.entries.filter((entry) => entry.part === "requirement");
  const requirementKeys = new Set(requirements.map((entry) => entry.key));
  return pageData.contracts.filter(
    (contract) => !contract.requirements.some((key) => requirementKeys.has(key)),
  );
}

/** @param {SpecItem[]} unresolvedItems @param {QueryMatcher} matchesQuery */
function renderSpecSections(unresolvedItems, matchesQuery) {
  const matchesItem = (/** @type {SpecItem} */ item) =>
    matchesQuery(item.ref, item.title, item.text, item.question);
  const entriesByPart = groupBy(pageData.entries.filter(matchesItem), (entry) => entry.part);
  const unlinkedContracts = findUnlinkedContracts().filter(({ id, title, goal }) =>
    matchesQuery(id, title, goal),
  );
  const sections = [
    renderSpecSection(tr("Requirements"), entriesByPart.get("requirement"), renderRequirementCard),
    renderSpecSection(tr("Contracts without a requirement"), unlinkedContracts, renderContractDisclosure),
    renderSpecSection(tr("Open questions"), unresolvedItems.filter(matchesItem), renderQuestionCard, "grid"),
  ];
  for (const [part, title] of Object.entries(SPEC_SECTION_TITLES)) {
    sections.push(renderSpecSection(title, entriesByPart.get(part), renderEntryCard, "grid"));
  }
  return sections.filter(Boolean);
}

/**
 * @template T
 * @param {string} title
 * @param {T[] | undefined} items
 * @param {(item: T) => HTMLElement} renderItem
 */
function renderSpecSection(title, items, renderItem, className = "stack") {
  return items?.length ? createSection(title, createPagedList(items, renderItem, className)) : null;
}

/** @param {SpecEntry} entry */
function renderEntryCard(entry) {
  const isNumbered = entry.part === "requirement" || entry.part === "step";
  const titleRow = createElement(
    "div",
    "title",
    isNumbered && createElement("code", "key", entry.key),
    createElement("h3", "", renderCodeSpans(entry.title)),
    entry.assumption && createBadge("warn", "assumption"),
  );
  return createElement(
    "article",
    "card",
    titleRow,
    entry.text !== entry.title && createParagraph(entry.text),
    entry.verify && createElement("p", "muted", tr("Verify with "), createElement("code", "", entry.verify)),
    renderOpenQuestion(entry),
  );
}

/** @param {SpecEntry} requirement */
function renderRequirementCard(requirement) {
  const contracts = pageData.contracts.filter((contract) => contract.requirements.includes(requirement.key));
  const contractList = contracts.length
    ? contracts.map(renderContractDisclosure)
    : createElement("p", "caption", tr("No contract yet"));
  return appendChildren(renderEntryCard(requirement), contractList);
}

/** @param {SpecItem} item */
function renderQuestionCard(item) {
  const titleRow = createElement(
    "div",
    "title",
    createElement("h3", "", renderCodeSpans(item.title)),
    createElement("span", "mono muted align-end", item.ref),
  );
  const question =
    renderOpenQuestion(item) ??
    createElement("p", "question", tr("This assumption has no recorded question."));
  return createElement("article", "card", titleRow, question);
}

/** @param {ContractTask[]} tasks */
function renderTaskProgress(tasks) {
  const doneCount = tasks.filter((task) => task.done).length;
  const progressBar = createElement("progress", {
    max: tasks.length,
    value: doneCount,
    "aria-hidden": "true",
  });
  const progressText = tr("{} of {}", doneCount, formatCount(tasks.length, tr("task")));
  return createElement("span", "muted align-end", progressBar, progressText);
}

/** @param {Contract} contract */
function renderContractDisclosure(contract) {
  const summary = createElement(
    "span",
    "title",
    createBadge(CONTRACT_TONES[contract.status], contract.status),
    createElement("strong", "", contract.title),
    contract.tasks.length > 0 && renderTaskProgress(contract.tasks),
  );
  return createDisclosure(summary, () => renderContractBody(contract), "contract");
}

/** @param {ContractTask} task */
function renderTaskItem(task) {
  const badge = task.done ? createBadge("good", tr("done")) : createBadge("plain", tr("to do"));
  return createElement("li", "", badge, " ", renderCodeSpans(task.text));
}

/** @param {Contract} contract */
function renderContractBody({ id, goal, milestone, depends_on: dependencyIds, tasks }) {
  const metadata = [
    id,
    milestone && `milestone ${milestone}`,
    dependencyIds.length > 0 && `depends on ${dependencyIds.join(", ")}`,
  ];
  return createElement(
    "div",
    "contract-body",
    createParagraph(goal),
    createElement("ul", "tasks", tasks.map(renderTaskItem)),
    createElement("p", "mono muted", metadata.filter(Boolean).join(" · ")),
  );
}
