// What the wearer asked to have remembered.

import { get } from "./api.js";
import { confirmErasing } from "./dialogs.js";
import { el, hint, part, smallButton } from "./dom.js";
import { forget } from "./forgetting.js";
import { drawRows } from "./rows.js";
import { keptFresh } from "./service.js";
import { dated } from "./time.js";

/** @param {Note} note */
function render({ id, wall, text }) {
  const remove = async () => {
    const isWanted = await confirmErasing("Delete this note?", "The answers that quote it go too.");
    if (isWanted) await forget(`/notes/${id}/forget`);
  };
  return el(
    "li",
    { class: "card row" },
    el("div", { class: "grow" }, el("p", {}, text), hint(dated(wall))),
    smallButton("Delete", remove, { class: "small danger", "aria-label": `Delete: ${text}` }),
  );
}

/** @param {Note[]} notes */
const draw = (notes) => drawRows(part("note-list"), notes.reverse(), ({ id }) => `note-${id}`, render);

keptFresh(["answer"], () => get("/notes", { source: "told" }), draw);
