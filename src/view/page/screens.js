// The Screens view: a mockup of each screen, in greyscale or styled with the design tokens.

const SCREEN_PAGE_SIZE = 8;
/** Block types whose default direction is `row`. */
const ROW_BLOCK_TYPES = new Set(["header", "controls", "footer", "toolbar", "nav", "row"]);
/**
 * For each token group, the CSS property that validates its values.
 * @type {[TokenGroup, string][]}
 */
const TOKEN_PROPERTIES = [
  ["colors", "color"],
  ["radii", "border-radius"],
  ["spacing", "padding"],
  ["fonts", "font-family"],
  ["font_sizes", "font-size"],
  ["shadows", "box-shadow"],
];

/** @typedef {(element: HTMLElement, block: LayoutBlock) => void} BlockCallback */

/**
 * Renderers by content block type. Other types are containers.
 * @type {Map<string, (label?: string) => Child>}
 */
const CONTENT_RENDERERS = new Map(
  Object.entries({
    stat: (label = tr("Stat")) => [
      createElement("span", "m-label", label),
      createElement("span", "m-value", "1,234"),
    ],
    chart: (label = tr("Chart")) => [createElement("span", "m-label", label), renderPlaceholderChart()],
    button: (label = tr("Button")) => label,
    dropdown: (label = tr("Choose")) => [createElement("span", "", label), createElement("span", "m-caret")],
    badge: (label = tr("Badge")) => label,
    table: (label = tr("Table")) => [createElement("span", "m-label", label), renderPlaceholderTable()],
    tabs: (label = tr("One, Two, Three")) =>
      label.split(/[,|]/).map((tab) => createElement("span", "m-tab", tab.trim())),
    title: (label = tr("Title")) => label,
    text: (label = "") => label || [createElement("span", "m-line"), createElement("span", "m-line")],
    input: (label = tr("Input")) => label,
  }),
);

function renderPlaceholderChart() {
  const bars = [38, 55, 46, 70, 62, 84, 73, 96].map((height, index) =>
    createSvgElement("rect", {
      x: `${index * 12.5 + 1.5}%`,
      y: `${100 - height}%`,
      width: "9.5%",
      height: `${height}%`,
      rx: 3,
    }),
  );
  return createSvgElement("svg", { class: "m-bars", "aria-hidden": "true" }, bars);
}

function renderPlaceholderRow() {
  const cells = Array.from({ length: 4 }, () => createElement("i"));
  return createElement("span", "m-cells", cells);
}

function renderPlaceholderTable() {
  return Array.from({ length: 4 }, renderPlaceholderRow);
}

/** @param {LayoutBlock} block */
function getBlockDirection(block) {
  if (block.dir) return block.dir;
  const hasSidebar = block.children?.some((child) => child.el === "sidebar");
  return ROW_BLOCK_TYPES.has(block.el) || hasSidebar ? "row" : "col";
}

/**
 * @param {LayoutBlock} block
 * @param {BlockCallback} [onBlockRendered] Called for `block` and each of its descendants.
 * @returns {HTMLElement}
 */
function renderLayoutBlock(block, onBlockRendered) {
  const children = block.children ?? [];
  const renderContent = CONTENT_RENDERERS.get(block.el);
  const element = createElement("div", { class: "m-block", "data-el": block.el });
  if (renderContent) {
    appendChildren(element, renderContent(block.label || undefined));
  } else {
    element.classList.add(children.length ? "m-group" : "m-leaf");
    if (block.label || !children.length)
      element.append(createElement("span", "m-name", block.label || block.el));
  }
  if (children.length) {
    const childElements = children.map((child) => renderLayoutBlock(child, onBlockRendered));
    element.append(createElement("div", `m-${getBlockDirection(block)}`, childElements));
  }
  if (block.span) {
    element.classList.add("m-span");
    element.style.setProperty("--span", String(block.span));
  }
  onBlockRendered?.(element, block);
  return element;
}

/**
 * Sets each valid token as a CSS custom property of `element`.
 * @param {HTMLElement} element
 * @param {DesignTokens} tokens
 */
function applyDesignTokens(element, tokens) {
  for (const [group, property] of TOKEN_PROPERTIES) {
    for (const [name, value] of Object.entries(tokens[group] ?? {})) {
      if (CSS.supports(property, value)) element.style.setProperty(`--${group}-${name}`, value);
    }
  }
}

/** @param {LayoutBlock} layout @param {boolean} useTokens @param {BlockCallback} [onBlockRendered] */
function renderMockup(layout, useTokens, onBlockRendered) {
  const mockup = createElement("div", "mockup", renderLayoutBlock(layout, onBlockRendered));
  if (useTokens && pageData.tokens) applyDesignTokens(mockup, pageData.tokens);
  return createElement(
    "div",
    { class: "viewport", tabindex: 0, role: "group", "aria-label": tr("Mockup") },
    mockup,
  );
}

/**
 * Returns the URL fragment of the editor for `screenRef`, without the `#`.
 * @param {string} screenRef
 */
function getSketchRoute(screenRef) {
  return `sketch/${encodeURIComponent(screenRef)}`;
}

/** @param {SpecScreen} screen */
function renderSketchLink({ ref, title }) {
  const attributes = {
    class: "button align-end",
    href: `#${getSketchRoute(ref)}`,
    "aria-label": tr("Sketch {}", title),
  };
  return createElement("a", attributes, tr("Sketch"));
}

/** @param {SpecScreen} screen @param {boolean} useTokens */
function renderScreenCard(screen, useTokens) {
  const titleRow = createElement(
    "div",
    "title screen-header",
    createElement("h2", "", screen.title),
    createElement("span", "mono muted", screen.ref),
    pageData.can_propose && renderSketchLink(screen),
  );
  const content = screen.layout
    ? renderMockup(screen.layout, useTokens)
    : createEmptyState(tr("No layout yet"), "", `harness spec sketch ${screen.ref}`);
  return createElement("article", "card flush", titleRow, content);
}

/** @param {string} name @param {string} color */
function renderColorSwatch(name, color) {
  const swatch = createElement("i", "swatch");
  swatch.style.backgroundColor = color;
  return createElement("span", { class: "inline-label muted", title: color }, swatch, name);
}

/** @param {DesignTokens} tokens */
function renderColorSwatches(tokens) {
  const swatches = Object.entries(tokens.colors).map(([name, color]) => renderColorSwatch(name, color));
  return createElement("div", "chips swatches", swatches);
}

function renderScreensView() {
  if (!pageData.screens.length) {
    const hint = tr("Add a node such as `- _screen_ **Orders**` to `STRUCTURE.md`, then edit its layout:");
    return [
      createViewHeader(tr("Screens"), ""),
      createEmptyState(tr("No screens yet"), hint, "harness spec sketch structure/orders"),
    ];
  }
  const { tokens } = pageData;
  const listContainer = createElement("div");
  const tokensCheckbox = createElement("input", { type: "checkbox", checked: "" });

  function updateScreenList() {
    const list = createPagedList(
      pageData.screens,
      (screen) => renderScreenCard(screen, tokensCheckbox.checked),
      "stack",
      SCREEN_PAGE_SIZE,
    );
    replaceChildren(listContainer, list);
  }

  tokensCheckbox.addEventListener("change", updateScreenList);
  updateScreenList();
  const subtitle = tokens
    ? tr("Design tokens from {}.", tokens.source || "the spec")
    : tr("Mockups are greyscale because no design tokens are set. Run `harness spec tokens set FILE`.");
  const tokensToggle =
    tokens && createElement("label", "inline-label", tokensCheckbox, tr("Apply design tokens"));
  return [
    createViewHeader(tr("Screens"), subtitle, tokensToggle),
    tokens && renderColorSwatches(tokens),
    listContainer,
  ];
}
