// A scrolling list of any length, of which only the rows in sight are in the document.
// Rows may differ in height: one that has not been drawn yet is given an estimate.

import { clamp } from "../dom.js";

const OFFSCREEN_PIXELS = 300; // A judgement. Rows are drawn this far above and below what is in sight.
const MAX_LAYOUT_PASSES = 4;

export class VirtualList {
  #items = [];
  #tops = new Float64Array(1); // The top of each row, and then the bottom of the last.
  #heights = new WeakMap();
  #drawn = new Map(); // It maps an item to its { row, markup, isStale }.
  #selectedItem;

  /**
   * Shows a list in `container`. `createRow(item)` returns an item's element, which needs an id.
   * The row of `heldItem()`, if that gives one, is never replaced or removed, since the user is typing in it.
   * `positionAttribute` is the ARIA attribute that tells a screen reader where a row is.
   */
  constructor(container, { createRow, estimatedHeight, positionAttribute, heldItem = () => undefined }) {
    Object.assign(this, { container, createRow, estimatedHeight, positionAttribute, heldItem });
    container.addEventListener("scroll", () => this.#layOut());
    new ResizeObserver(() => this.#layOut()).observe(container);
  }

  /** Replaces the items. The first row in sight that is still listed stays where it is. */
  setItems(items) {
    const anchor = this.itemsInSight().find((item) => items.includes(item));
    const anchorOffset = anchor && this.#topOf(anchor) - this.container.scrollTop;
    this.#items = items;
    this.#computeTops();
    if (anchor) this.#scrollTo(this.#topOf(anchor) - anchorOffset);
    this.draw();
  }

  /** Marks an item as the selected one, and scrolls the list until its row is in sight. */
  select(item) {
    this.#markStale([this.#selectedItem, item]);
    this.#selectedItem = item;
    const position = this.#items.indexOf(item);
    for (let pass = 0; pass < MAX_LAYOUT_PASSES; pass++) {
      const { scrollTop, clientHeight } = this.container;
      const [top, bottom] = [this.#tops[position], this.#tops[position + 1]];
      const isFree = position >= 0 && item !== this.heldItem();
      const hasMoved = isFree && this.#scrollTo(Math.min(top, Math.max(scrollTop, bottom - clientHeight)));
      if (pass > 0 && !hasMoved) break;
      this.#layOut();
    }
  }

  /** Returns the element of an item, if it is drawn. */
  rowOf(item) {
    return this.#drawn.get(item)?.row;
  }

  /** Lists the items whose rows are in sight. */
  itemsInSight() {
    const { scrollTop, clientHeight } = this.container;
    return clientHeight
      ? this.#itemsBetween(scrollTop, scrollTop + clientHeight).map(([, item]) => item)
      : [];
  }

  /** Draws the rows again, because what they show may have changed. */
  draw() {
    this.#markStale(this.#drawn.keys());
    this.#layOut();
  }

  /** Has the rows of these items created anew when they are next laid out. */
  #markStale(items) {
    for (const item of items) {
      if (this.#drawn.has(item)) this.#drawn.get(item).isStale = true;
    }
  }

  /** Places the rows that are in sight, and corrects the estimates of their heights without moving what is shown. */
  #layOut() {
    const { container } = this;
    if (!container.clientHeight) return;
    for (let pass = 0; pass < MAX_LAYOUT_PASSES; pass++) {
      const { scrollTop, clientHeight, scrollHeight } = container;
      const isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
      const inSight = this.#itemsBetween(scrollTop, scrollTop + clientHeight);
      const [anchorPosition = 0] = inSight.find(([, item]) => this.#drawn.has(item)) ?? inSight[0] ?? [];
      const anchorOffset = this.#tops[anchorPosition] - scrollTop;
      this.#placeRows(scrollTop - OFFSCREEN_PIXELS, scrollTop + clientHeight + OFFSCREEN_PIXELS);
      if (!this.#measureRows()) break;
      this.#computeTops();
      const staysAtEnd = isAtEnd && !this.#drawn.has(this.heldItem());
      this.#scrollTo(staysAtEnd ? Infinity : this.#tops[anchorPosition] - anchorOffset);
    }
    const selectedRow = this.rowOf(this.#selectedItem);
    if (selectedRow) container.setAttribute("aria-activedescendant", selectedRow.id);
    else container.removeAttribute("aria-activedescendant");
  }

  /** Returns the top of an item's row, in pixels from the top of the list. */
  #topOf(item) {
    return this.#tops[this.#items.indexOf(item)];
  }

  /** Scrolls as near to this offset as the list's length allows, and returns true if that moved it. */
  #scrollTo(offset) {
    const { container } = this;
    const wantedTop = clamp(offset, 0, this.#tops.at(-1) - container.clientHeight);
    const hasToMove = Math.abs(wantedTop - container.scrollTop) >= 1;
    if (hasToMove) container.scrollTop = wantedTop;
    return hasToMove;
  }

  /** Works out where each row starts, from the heights that are known or estimated. */
  #computeTops() {
    const tops = new Float64Array(this.#items.length + 1);
    this.#items.forEach((item, position) => {
      tops[position + 1] = tops[position] + (this.#heights.get(item) ?? this.estimatedHeight);
    });
    this.#tops = tops;
    this.container.style.setProperty("--height", `${tops.at(-1)}px`);
  }

  /** Returns the position of the row that holds an offset, by binary search. */
  #positionAt(offset) {
    let [low, high] = [0, this.#items.length];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#tops[middle] <= offset) low = middle;
      else high = middle;
    }
    return low;
  }

  /** Lists the [position, item] of the rows that reach between two offsets. */
  #itemsBetween(startOffset, endOffset) {
    const found = [];
    let position = this.#positionAt(startOffset);
    for (; position < this.#items.length && this.#tops[position] < endOffset; position++) {
      found.push([position, this.#items[position]]);
    }
    return found;
  }

  /** Returns an item's entry in `#drawn`. An unchanged row keeps its element, so that a click on it is not lost. */
  #entryFor(item) {
    const oldEntry = this.#drawn.get(item);
    if (oldEntry && item === this.heldItem()) return { row: oldEntry.row, markup: null, isStale: true };
    if (oldEntry && !oldEntry.isStale) return oldEntry;
    const row = this.createRow(item);
    const markup = row.outerHTML;
    return { row: oldEntry?.markup === markup ? oldEntry.row : row, markup, isStale: false };
  }

  /** Makes the container hold the rows between two offsets, in order, and the held row wherever that is. */
  #placeRows(startOffset, endOffset) {
    const wanted = this.#itemsBetween(startOffset, endOffset);
    const held = this.heldItem();
    const isHeldElsewhere = this.#drawn.has(held) && !wanted.some(([, item]) => item === held);
    if (isHeldElsewhere && this.#items.includes(held)) wanted.push([this.#items.indexOf(held), held]);
    const entries = new Map(wanted.map(([, item]) => [item, this.#entryFor(item)]));
    for (const [item, { row }] of this.#drawn) {
      if (entries.get(item)?.row !== row) row.remove();
    }
    this.#drawn = entries;
    wanted.forEach(([position, item], order) => {
      const { row } = entries.get(item);
      const occupant = this.container.children[order] ?? null;
      const isStuck = item === held && row.isConnected; // Moving it would take away its focus.
      if (occupant !== row && !isStuck) this.container.insertBefore(row, occupant);
      row.item = item;
      row.style.top = `${this.#tops[position]}px`;
      row.ariaSelected = item === this.#selectedItem;
      row.setAttribute(this.positionAttribute, position + 1);
    });
  }

  /** Records the heights of the drawn rows, and returns true if any was not as assumed. */
  #measureRows() {
    let hasChanged = false;
    for (const [item, { row }] of this.#drawn) {
      const height = row.offsetHeight;
      hasChanged ||= height !== (this.#heights.get(item) ?? this.estimatedHeight);
      this.#heights.set(item, height);
    }
    return hasChanged;
  }
}
