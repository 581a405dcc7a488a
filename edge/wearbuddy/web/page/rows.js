// Lists that are redrawn without disturbing the reader: unchanged rows stay, and the focus keeps its place.

import { closeEditorIfOrphaned } from "./dialogs.js";

/** What each row was drawn from. @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * @template Item
 * @param {HTMLElement} list @param {Item[]} items
 * @param {(item: Item) => string} idOf names the row's element
 * @param {(item: Item) => HTMLElement} render
 */
export function drawRows(list, items, idOf, render) {
  const oldRows = new Map([...list.children].map((row) => [row.id, row]));
  const restoreFocus = noteFocus(list);
  const rows = items.map((item) => {
    const json = JSON.stringify(item);
    const old = oldRows.get(idOf(item));
    if (old && drawnFrom.get(old) === json) return old;
    const row = render(item);
    row.id = idOf(item);
    drawnFrom.set(row, json);
    return row;
  });
  const kept = new Set(rows);
  for (const row of [...list.children]) {
    if (!kept.has(row)) row.remove();
  }
  for (const [place, row] of rows.entries()) {
    if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
  }
  restoreFocus();
  closeEditorIfOrphaned();
}

/** Returns a function that moves a lost focus to the same place in the new row, or else to the list. @param {HTMLElement} list */
function noteFocus(list) {
  const focused = document.activeElement;
  const row = [...list.children].find((each) => each.contains(focused));
  if (!row) return () => {};
  const place = focused instanceof HTMLButtonElement ? buttonsOf(row).indexOf(focused) : 0;
  return () => {
    if (document.activeElement === focused) return;
    const buttons = buttonsOf(document.getElementById(row.id));
    (buttons[place] ?? buttons.at(-1) ?? list).focus();
  };
}

/** @param {Element | null} row */
const buttonsOf = (row) => [...(row?.querySelectorAll("button") ?? [])];
