// DOM and formatting helpers for all views. Project text enters the DOM only as text nodes, through
// `appendChildren`, so it is never parsed as HTML.

/** @type {PageData} */
const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "");

document.documentElement.lang = pageData.lang;

/**
 * Translates `template` to the page's language and replaces each `{}` with the next of `values`.
 * A translation can reorder the values with `{0}`, `{1}`.
 * @param {string} template
 * @param {unknown[]} values
 */
function tr(template, ...values) {
  const translation = pageData.words[template] ?? template;
  let nextIndex = 0;
  return translation.replace(/\{(\d*)\}/g, (_, explicitIndex) => {
    const valueIndex = explicitIndex ? Number(explicitIndex) : nextIndex++;
    return String(values[valueIndex]);
  });
}

const PAGE_SIZE = 40;
const TONE_ICONS = { good: "✓", warn: "!", bad: "✕", info: "•", plain: "–" };

/**
 * Appends `children` to `element`. Flattens arrays, and skips falsy values other than 0.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
function appendChildren(element, ...children) {
  for (const child of children) {
    if (Array.isArray(child)) {
      // Spreading a long array could exceed the engine's argument limit.
      for (const nestedChild of child) appendChildren(element, nestedChild);
    } else if (child instanceof Node) {
      element.append(child);
    } else if (child || child === 0) {
      element.append(String(child));
    }
  }
  return element;
}

/** @param {Element} element @param {Child[]} children */
function replaceChildren(element, ...children) {
  element.replaceChildren();
  appendChildren(element, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Attributes} attributes A string is shorthand for the `class` attribute.
 */
function setAttributes(element, attributes) {
  const attributeValues = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(attributeValues)) {
    if (value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} attributes
 * @param {Child[]} children
 */
function createElement(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  return appendChildren(element, children);
}

/** @param {string} tag @param {string | Attributes} attributes @param {Child[]} children */
function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  return appendChildren(element, children);
}

/** @param {Child} label @param {() => void} onClick @param {string | Attributes} attributes */
function createButton(label, onClick, attributes = "button") {
  const button = createElement("button", { type: "button" }, label);
  setAttributes(button, attributes);
  button.addEventListener("click", onClick);
  return button;
}

/** @param {Tone} tone @param {string} text */
function createBadge(tone, text) {
  const icon = createElement("span", { "aria-hidden": "true" }, TONE_ICONS[tone]);
  return createElement("span", `badge ${tone}`, icon, text);
}

/** @param {number} value */
function formatNumber(value) {
  return value.toLocaleString("en");
}

/**
 * Formats `count` followed by the singular or plural of `noun`.
 * @param {number} count
 * @param {string} noun
 */
function formatCount(count, noun) {
  const countText = formatNumber(count);
  return count === 1 ? tr("{} {}", countText, noun) : tr("{} {}s", countText, noun);
}

/**
 * Returns the `YYYY-MM-DD` part of an ISO 8601 `timestamp`.
 * @param {string} timestamp
 */
function formatDate(timestamp) {
  return timestamp.slice(0, 10);
}

/**
 * Renders the Markdown code spans in `text` as `<code>`. Other Markdown stays literal.
 * @param {string} text
 */
function renderCodeSpans(text) {
  const segments = text.split(/(?<!`)`([^`\n]+)`(?!`)/);
  // `split` puts the captured code spans at the odd indexes.
  return segments.map((segment, index) => (index % 2 === 1 ? createElement("code", "", segment) : segment));
}

/** @param {string | null | undefined} text @param {string} className */
function createParagraph(text, className = "") {
  return text ? createElement("p", `prose ${className}`, renderCodeSpans(text)) : null;
}

/** @param {string} title @param {string} subtitle @param {Child[]} controls */
function createViewHeader(title, subtitle, ...controls) {
  const titleBlock = createElement(
    "div",
    "",
    createElement("h1", "", title),
    createParagraph(subtitle, "muted"),
  );
  return createElement("header", "heading", titleBlock, createElement("div", "toolbar", controls));
}

/** @param {string} title @param {Child[]} children */
function createSection(title, ...children) {
  return createElement("section", "", createElement("h2", "", title), children);
}

/** @param {string} title @param {string} hint @param {string} [command] */
function createEmptyState(title, hint, command) {
  const commandElement = command && createElement("code", "command", command);
  return createElement(
    "div",
    "empty",
    createElement("h2", "", title),
    createParagraph(hint, "muted"),
    commandElement,
  );
}

/**
 * Creates a `<details>` element that calls `renderContent` when it is first opened.
 * @param {Child} summary
 * @param {() => Child} renderContent
 */
function createDisclosure(summary, renderContent, className = "") {
  const details = createElement("details", className, createElement("summary", "", summary));
  details.addEventListener("toggle", () => appendChildren(details, renderContent()), { once: true });
  return details;
}

/**
 * Renders `items` in pages of `pageSize`, so that the initial cost is independent of the item count.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} renderItem
 */
function createPagedList(items, renderItem, className = "stack", pageSize = PAGE_SIZE) {
  const list = createElement("div", className);
  const moreButton = createButton("", appendAndFocusPage, "button more");
  const container = createElement("div", "", list, moreButton);

  function appendPage() {
    const startIndex = list.childElementCount;
    const pageElements = items.slice(startIndex, startIndex + pageSize).map((item) => renderItem(item));
    appendChildren(list, pageElements);
    const remainingCount = items.length - startIndex - pageElements.length;
    if (remainingCount > pageSize) {
      moreButton.textContent = tr("Show {} more of {}", pageSize, formatNumber(remainingCount));
    } else if (remainingCount > 0) {
      moreButton.textContent = tr("Show {} more", remainingCount);
    } else {
      moreButton.remove();
    }
    return pageElements;
  }

  function appendAndFocusPage() {
    const [firstElement] = appendPage();
    setAttributes(firstElement, { tabindex: -1 });
    firstElement.focus();
  }

  appendPage();
  return container;
}

/** @param {string} label @param {() => void} onInput */
function createFilterInput(label, onInput) {
  const input = createElement("input", {
    type: "search",
    "aria-label": label,
    placeholder: `${label}  ( / )`,
  });
  input.addEventListener("input", onInput);
  return input;
}

/**
 * Returns a predicate that is true if its fields together contain every term of `query`, ignoring case.
 * @param {string} query
 * @returns {QueryMatcher}
 */
function createQueryMatcher(query) {
  const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (...fields) => {
    if (!terms.length) return true;
    const text = fields.filter(Boolean).join("\n").toLowerCase();
    return terms.every((term) => text.includes(term));
  };
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} getKey
 */
function groupBy(items, getKey) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * Creates a scrollable code block. `tabindex` makes it focusable for keyboard scrolling.
 * @param {Child[]} rows
 */
function createCodeBlock(...rows) {
  return createElement("div", { class: "code-block", tabindex: 0 }, createElement("div", "rows", rows));
}

/** @param {SpecItem} item */
function renderOpenQuestion({ question }) {
  if (!question) return null;
  const label = createElement("strong", "", tr("Open question "));
  return createElement("p", "question", label, renderCodeSpans(question));
}
