// The page header, and routing from the URL fragment to a view.

/** @type {{id: string, title: string, render: () => Child, countItems: () => number}[]} */
const VIEWS = [
  {
    id: "verdict",
    title: tr("Verdict"),
    render: renderVerdictView,
    countItems: () => pageData.findings.length,
  },
  {
    id: "structure",
    title: tr("Structure"),
    render: renderStructureView,
    countItems: () => pageData.nodes.length,
  },
  { id: "spec", title: tr("Spec"), render: renderSpecView, countItems: () => pageData.entries.length },
  {
    id: "roadmap",
    title: tr("Roadmap"),
    render: renderRoadmapView,
    countItems: () => pageData.contracts.length,
  },
  {
    id: "screens",
    title: tr("Screens"),
    render: renderScreensView,
    countItems: () => pageData.screens.length,
  },
  {
    id: "proposals",
    title: tr("Proposals"),
    render: renderProposalsView,
    countItems: () => pageData.pending.length,
  },
  {
    id: "history",
    title: tr("History"),
    render: renderHistoryView,
    countItems: () => pageData.history.length,
  },
  {
    id: "evals",
    title: tr("Evals"),
    render: renderEvalsView,
    countItems: () => pageData.evals.length + pageData.eval_runs.length,
  },
];

const mainElement = createElement("main", { tabindex: -1 });
const navigationLinks = VIEWS.map(({ id }) => createElement("a", { href: `#${id}` }));

function updateNavigationLabels() {
  for (const [index, view] of VIEWS.entries()) {
    const itemCount = view.countItems();
    const countLabel = itemCount > 0 && [" ", createElement("span", "count", formatNumber(itemCount))];
    replaceChildren(navigationLinks[index], view.title, countLabel);
  }
}

function renderCurrentRoute() {
  const defaultRoute = pageData.sketch ? getSketchRoute(pageData.sketch) : pageData.focus;
  const route = location.hash.slice(1) || defaultRoute;
  const editedScreen =
    pageData.can_propose && pageData.screens.find(({ ref }) => route === getSketchRoute(ref));
  const viewId = route.startsWith("sketch/") ? "screens" : route;
  const activeView = VIEWS.find((view) => view.id === viewId) ?? VIEWS[0];
  for (const [index, view] of VIEWS.entries()) {
    navigationLinks[index].setAttribute("aria-current", view === activeView ? "page" : "false");
  }
  document.title = `${activeView.title} · ${pageData.project} · harness`;
  replaceChildren(mainElement, editedScreen ? renderSketchView(editedScreen) : activeView.render());
  scrollTo(0, 0);
}

function handleHashChange() {
  renderCurrentRoute();
  // If the focused element was in the replaced view, the browser has moved the focus to `body`.
  if (document.activeElement === document.body) mainElement.focus({ preventScroll: true });
}

/**
 * Focuses the view's filter input when `/` is pressed outside an input.
 * @param {KeyboardEvent} event
 */
function handleFilterShortcut(event) {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  const filterInput = mainElement.querySelector("input[type=search]");
  if (!(filterInput instanceof HTMLElement)) return;
  event.preventDefault();
  filterInput.focus();
}

/** @param {BeforeUnloadEvent} event */
function warnAboutUnsavedChanges(event) {
  if ([...editorsByScreen.values()].some((editor) => editor.hasUnsavedChanges)) event.preventDefault();
}

function renderPageHeader() {
  const brand = createElement(
    "div",
    "brand",
    createElement("span", "muted", "harness"),
    createElement("strong", "", pageData.project),
    createBadge(getVerdictTone(), pageData.verdict ?? tr("no verdict")),
  );
  const navigation = createElement("nav", { "aria-label": tr("Views") }, navigationLinks);
  return createElement("header", "page-header", createElement("div", "", brand, navigation));
}

function initializePage() {
  const skipButton = createButton(tr("Skip to content"), () => mainElement.focus(), "button skip");
  appendChildren(document.body, skipButton, renderPageHeader(), mainElement);
  updateNavigationLabels();
  renderCurrentRoute();
  addEventListener("hashchange", handleHashChange);
  addEventListener("keydown", handleFilterShortcut);
  addEventListener("beforeunload", warnAboutUnsavedChanges);
}

initializePage();
