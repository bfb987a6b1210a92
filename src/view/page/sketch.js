// The layout editor. Saving creates a pending proposal and does not modify the spec.

const CONTAINER_TYPES = ["row", "column", "header", "sidebar", "main", "toolbar", "nav", "card", "footer"];
const GRID_COLUMN_COUNT = 12;
const KEYBOARD_HELP = tr(
  "Outline shortcuts: `↑` and `↓` select a block. With `Shift`, `↑` and `↓` move it, `→` indents it and `←` outdents it. `Enter` edits the label, `Delete` deletes the block, and `Ctrl+Z` undoes the last edit.",
);

/** @typedef {{block: LayoutBlock, parent: LayoutBlock | null, depth: number}} OutlineRow */
/** @typedef {"moveUp" | "moveDown" | "indent" | "outdent" | "delete" | "undo"} EditAction */

/**
 * The edit buttons, in display order.
 * @type {{action: EditAction, label: string}[]}
 */
const EDIT_BUTTONS = [
  { action: "moveUp", label: tr("Up") },
  { action: "moveDown", label: tr("Down") },
  { action: "indent", label: tr("Indent") },
  { action: "outdent", label: tr("Outdent") },
  { action: "delete", label: tr("Delete") },
  { action: "undo", label: tr("Undo") },
];
/** @type {Record<string, EditAction>} */
const SHIFT_KEY_ACTIONS = {
  ArrowUp: "moveUp",
  ArrowDown: "moveDown",
  ArrowRight: "indent",
  ArrowLeft: "outdent",
};

/**
 * Lists `block` and its descendants in pre-order.
 * @param {LayoutBlock} block
 * @param {LayoutBlock | null} parent
 * @returns {OutlineRow[]}
 */
function flattenLayout(block, parent = null, depth = 0) {
  const descendantRows = (block.children ?? []).flatMap((child) => flattenLayout(child, block, depth + 1));
  return [{ block, parent, depth }, ...descendantRows];
}

/** The state of the editor: a copy of the layout, the selected block and the undo stack. */
class LayoutModel {
  /** @type {{root: LayoutBlock, selectedIndex: number}[]} */
  undoStack = [];

  /** @param {LayoutBlock | null} layout */
  constructor(layout) {
    /** @type {LayoutBlock} */
    this.root = structuredClone(layout) ?? { el: "page" };
    this.selectedBlock = this.root;
  }

  get rows() {
    return flattenLayout(this.root);
  }

  get selectedIndex() {
    return this.rows.findIndex((row) => row.block === this.selectedBlock);
  }

  /** @param {LayoutBlock | null} block */
  locateBlock(block) {
    const parent = this.rows.find((row) => row.block === block)?.parent ?? null;
    const siblings = parent?.children ?? [];
    return { parent, siblings, index: block ? siblings.indexOf(block) : -1 };
  }

  /** @param {LayoutBlock} block */
  isContainer(block) {
    return block === this.root || !CONTENT_RENDERERS.has(block.el);
  }

  pushUndoState() {
    this.undoStack.push({ root: structuredClone(this.root), selectedIndex: this.selectedIndex });
  }

  undoLastEdit() {
    const previousState = this.undoStack.pop();
    if (!previousState) return;
    this.root = previousState.root;
    this.selectedBlock = this.rows[previousState.selectedIndex].block;
  }

  /**
   * Appends `block` to `target` if that is a container, or else inserts it after `target`. Selects `block`.
   * @param {LayoutBlock} block
   * @param {LayoutBlock} target
   */
  insertBlock(block, target) {
    if (this.isContainer(target)) {
      target.children = [...(target.children ?? []), block];
    } else {
      const { siblings, index } = this.locateBlock(target);
      siblings.splice(index + 1, 0, block);
    }
    this.selectedBlock = block;
  }

  /** @param {string} blockType */
  addBlock(blockType) {
    this.pushUndoState();
    this.insertBlock({ el: blockType }, this.selectedBlock);
  }

  /** @returns {Record<EditAction, boolean>} Whether each action is enabled for the selected block. */
  getEnabledActions() {
    const { parent, siblings, index } = this.locateBlock(this.selectedBlock);
    const hasPreviousSibling = index > 0;
    return {
      moveUp: hasPreviousSibling,
      moveDown: index + 1 < siblings.length,
      indent: hasPreviousSibling && this.isContainer(siblings[index - 1]),
      outdent: this.locateBlock(parent).parent !== null,
      delete: parent !== null,
      undo: this.undoStack.length > 0,
    };
  }

  /**
   * Applies `action` to the selected block. Does nothing if `action` is disabled.
   * @param {EditAction} action
   */
  applyAction(action) {
    if (!this.getEnabledActions()[action]) return;
    if (action === "undo") {
      this.undoLastEdit();
      return;
    }
    const block = this.selectedBlock;
    const { parent, siblings, index } = this.locateBlock(block);
    this.pushUndoState();
    // Every other action first detaches the block. All except `delete` then reinsert it.
    siblings.splice(index, 1);
    switch (action) {
      case "moveUp":
        siblings.splice(index - 1, 0, block);
        break;
      case "moveDown":
        siblings.splice(index + 1, 0, block);
        break;
      case "indent":
        this.insertBlock(block, siblings[index - 1]);
        break;
      case "outdent": {
        const parentLocation = this.locateBlock(parent);
        parentLocation.siblings.splice(parentLocation.index + 1, 0, block);
        break;
      }
      case "delete":
        this.selectedBlock = siblings[index] ?? siblings[index - 1] ?? parent;
        break;
    }
  }
}

/** @param {KeyboardEvent} event @returns {EditAction | undefined} */
function getShortcutAction({ key, shiftKey, ctrlKey, metaKey }) {
  if (ctrlKey || metaKey) return key === "z" ? "undo" : undefined;
  if (key === "Delete" || key === "Backspace") return "delete";
  return shiftKey ? SHIFT_KEY_ACTIONS[key] : undefined;
}

function createDirectionSelect() {
  return createElement(
    "select",
    "",
    createElement("option", { value: "" }, tr("Automatic")),
    createElement("option", { value: "row" }, tr("Row")),
    createElement("option", { value: "col" }, tr("Column")),
  );
}

function createWidthSelect() {
  const select = createElement("select", "", createElement("option", { value: "" }, tr("Automatic")));
  for (let span = 1; span <= GRID_COLUMN_COUNT; span++) {
    select.append(createElement("option", { value: span }, `${span}/${GRID_COLUMN_COUNT}`));
  }
  return select;
}

class LayoutEditor {
  outline = createElement("div", {
    class: "outline",
    role: "tree",
    tabindex: 0,
    "aria-label": tr("Outline"),
  });
  preview = createElement("div", "card flush");
  saveStatus = createElement("div", { class: "save-status", role: "status" });
  labelInput = createElement("input", { type: "text", maxlength: 120 });
  directionSelect = createDirectionSelect();
  widthSelect = createWidthSelect();
  actionButtons = EDIT_BUTTONS.map(({ action, label }) =>
    createButton(label, () => this.applyAction(action)),
  );
  isSaving = false;
  /** Whether the last edit was a keystroke in `labelInput`. Consecutive keystrokes share one undo state. */
  isTypingLabel = false;

  /** @param {SpecScreen} screen */
  constructor(screen) {
    this.screen = screen;
    this.model = new LayoutModel(screen.layout);
    this.savedLayoutJson = JSON.stringify(this.model.root);
    this.outline.addEventListener("keydown", (event) => this.handleOutlineKeydown(event));
    this.labelInput.addEventListener("input", () => this.applyFieldValues({ isTypingLabel: true }));
    this.labelInput.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.outline.focus();
    });
    this.directionSelect.addEventListener("change", () => this.applyFieldValues({ isTypingLabel: false }));
    this.widthSelect.addEventListener("change", () => this.applyFieldValues({ isTypingLabel: false }));
    this.syncWithModel();
  }

  get hasUnsavedChanges() {
    return JSON.stringify(this.model.root) !== this.savedLayoutJson;
  }

  /** @param {EditAction} action */
  applyAction(action) {
    this.model.applyAction(action);
    this.syncWithModel();
  }

  /** @param {string} blockType */
  addBlock(blockType) {
    this.model.addBlock(blockType);
    this.syncWithModel();
  }

  /** @param {LayoutBlock | undefined} block */
  selectBlock(block) {
    if (block) this.model.selectedBlock = block;
    this.syncWithModel();
  }

  /**
   * Copies the values of the form fields to the selected block.
   * @param {{isTypingLabel: boolean}} options
   */
  applyFieldValues({ isTypingLabel }) {
    const continuesTyping = isTypingLabel && this.isTypingLabel;
    if (!continuesTyping) this.model.pushUndoState();
    this.isTypingLabel = isTypingLabel;
    Object.assign(this.model.selectedBlock, {
      label: this.labelInput.value.trim() || undefined,
      dir: this.directionSelect.value || undefined,
      span: Number(this.widthSelect.value) || undefined,
    });
    this.renderLayout();
  }

  /** @param {KeyboardEvent} event */
  handleOutlineKeydown(event) {
    const { rows, selectedIndex } = this.model;
    const action = getShortcutAction(event);
    /** @type {Record<string, number | undefined>} */
    const targetIndexByKey = {
      ArrowUp: selectedIndex - 1,
      ArrowDown: selectedIndex + 1,
      Home: 0,
      End: rows.length - 1,
    };
    const targetIndex = targetIndexByKey[event.key];
    if (action) this.applyAction(action);
    else if (targetIndex !== undefined) this.selectBlock(rows[targetIndex]?.block);
    else if (event.key === "Enter") this.labelInput.focus();
    else return;
    event.preventDefault();
  }

  /** Copies the selected block's properties to the form fields, and renders the layout. */
  syncWithModel() {
    const block = this.model.selectedBlock;
    this.isTypingLabel = false;
    this.labelInput.value = block.label ?? "";
    this.directionSelect.value = block.dir ?? "";
    this.directionSelect.disabled = !this.model.isContainer(block);
    this.widthSelect.value = String(block.span ?? "");
    this.renderLayout();
  }

  /** Updates the outline, the edit buttons and the preview. */
  renderLayout() {
    const { rows, selectedIndex, root } = this.model;
    const rowElements = rows.map((row, index) => this.renderOutlineRow(row, index));
    replaceChildren(this.outline, rowElements);
    this.outline.setAttribute("aria-activedescendant", `block-${selectedIndex}`);
    this.scrollOutlineToRow(selectedIndex);

    // Use `aria-disabled`, because `disabled` would remove the focus from a button that was just pressed.
    const enabledActions = this.model.getEnabledActions();
    for (const [index, { action }] of EDIT_BUTTONS.entries()) {
      this.actionButtons[index].setAttribute("aria-disabled", String(!enabledActions[action]));
    }

    const mockup = renderMockup(root, true, (element, block) => this.bindSelection(element, block));
    replaceChildren(this.preview, mockup);
  }

  /**
   * Scrolls only the outline. `scrollIntoView` could also scroll the page and move the palette away from the
   * pointer.
   * @param {number} rowIndex
   */
  scrollOutlineToRow(rowIndex) {
    const outlineRect = this.outline.getBoundingClientRect();
    const rowRect = this.outline.children[rowIndex].getBoundingClientRect();
    const overflowAbove = Math.max(outlineRect.top - rowRect.top, 0);
    const overflowBelow = Math.max(rowRect.bottom - outlineRect.bottom, 0);
    this.outline.scrollTop += overflowBelow - overflowAbove;
  }

  /**
   * Highlights `element` if `block` is selected, and selects `block` when `element` is clicked.
   * @param {HTMLElement} element
   * @param {LayoutBlock} block
   */
  bindSelection(element, block) {
    element.classList.toggle("selected", block === this.model.selectedBlock);
    element.addEventListener("click", (event) => {
      event.stopPropagation();
      this.selectBlock(block);
      this.outline.focus({ preventScroll: true });
    });
  }

  /** @param {OutlineRow} row @param {number} index */
  renderOutlineRow({ block, depth }, index) {
    const attributes = {
      id: `block-${index}`,
      role: "treeitem",
      "aria-level": depth + 1,
      "aria-selected": String(block === this.model.selectedBlock),
    };
    const widthText = block.span && `${block.span}/${GRID_COLUMN_COUNT}`;
    const element = createElement(
      "div",
      attributes,
      createElement("strong", "", block.el),
      createElement("span", "block-label", block.label),
      createElement("span", "mono muted align-end", [block.dir, widthText].filter(Boolean).join(" ")),
    );
    element.style.setProperty("--depth", String(depth));
    this.bindSelection(element, block);
    return element;
  }

  /** @param {string} blockType */
  renderAddButton(blockType) {
    const attributes = { class: "button", "aria-label": tr("Add {}", blockType) };
    return createButton(blockType, () => this.addBlock(blockType), attributes);
  }

  /** @param {string} title @param {string[]} blockTypes */
  renderPaletteGroup(title, blockTypes) {
    return createElement(
      "div",
      { class: "chips", role: "group", "aria-label": title },
      createElement("span", "caption", title),
      blockTypes.map((blockType) => this.renderAddButton(blockType)),
    );
  }

  async saveProposal() {
    // A repeated click must not submit the same proposal again.
    const isAlreadySaved = !this.hasUnsavedChanges && this.saveStatus.querySelector(".success") !== null;
    if (this.isSaving || isAlreadySaved) return;
    this.isSaving = true;
    const submittedLayoutJson = JSON.stringify(this.model.root);
    try {
      const proposal = await postSketch(this.screen.ref, this.model.root);
      this.savedLayoutJson = submittedLayoutJson;
      pageData.pending = [...pageData.pending.filter(({ id }) => id !== proposal.id), proposal];
      updateNavigationLabels();
      const message = tr("Saved as a proposal. To approve or reject it, run `harness spec review`.");
      replaceChildren(this.saveStatus, createParagraph(message, "success"), renderProposalCard(proposal));
    } catch (error) {
      const message = tr("Not saved. {}", error instanceof Error ? error.message : error);
      replaceChildren(this.saveStatus, createElement("p", "error", message));
    }
    this.isSaving = false;
    this.saveStatus.scrollIntoView({ block: "nearest" });
  }

  renderView() {
    const header = createViewHeader(
      tr("Sketch {}", this.screen.title),
      tr("A new block is inserted into the selected container, or after the selected block."),
      createElement("a", { class: "button", href: "#screens" }, tr("Back")),
      createButton(tr("Save as a proposal"), () => this.saveProposal(), "button primary"),
    );
    const palette = createElement(
      "div",
      "card palette",
      this.renderPaletteGroup(tr("Containers"), CONTAINER_TYPES),
      this.renderPaletteGroup(tr("Content"), [...CONTENT_RENDERERS.keys()]),
    );
    const fields = createElement(
      "div",
      "fields",
      createElement("label", "", tr("Label"), this.labelInput),
      createElement("label", "", tr("Direction"), this.directionSelect),
      createElement("label", "", tr("Width"), this.widthSelect),
    );
    const sidebar = createElement(
      "div",
      "card",
      this.outline,
      fields,
      createElement("div", "chips edit-actions", this.actionButtons),
      createParagraph(KEYBOARD_HELP, "muted hint"),
    );
    const previewPane = createElement("div", "stack", this.preview, this.saveStatus);
    return [header, palette, createElement("div", "editor", sidebar, previewPane)];
  }
}

/** @param {string} screenRef @param {LayoutBlock} layout @returns {Promise<Proposal>} */
async function postSketch(screenRef, layout) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ref: screenRef, layout }),
  };
  const response = await fetch(`/sketch${location.search}`, request).catch(() => {
    throw new Error(tr("Cannot connect to the server. Rerun the command that opened this page."));
  });
  const responseBody = await response.json().catch(() => null);
  if (!response.ok || !responseBody) {
    throw new Error(responseBody?.error ?? tr("The server returned HTTP status {}.", response.status));
  }
  return responseBody;
}

/**
 * Editors are cached by screen reference, so that switching views preserves unsaved edits.
 * @type {Map<string, LayoutEditor>}
 */
const editorsByScreen = new Map();

/** @param {SpecScreen} screen */
function renderSketchView(screen) {
  const editor = editorsByScreen.get(screen.ref) ?? new LayoutEditor(screen);
  editorsByScreen.set(screen.ref, editor);
  return editor.renderView();
}
