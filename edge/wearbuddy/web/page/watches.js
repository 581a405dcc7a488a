// What the wearer wants to be told of.

import { call, get, post } from "./api.js";
import { byId, el, hint, on, part, smallButton } from "./dom.js";
import { drawRows } from "./rows.js";
import { onShown } from "./sections.js";
import { keptFresh } from "./service.js";
import { dated, wallOf } from "./time.js";

const DAY_SECONDS = 86400;
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const VERBS = { seen: "When I see", read: "When I read", heard: "When I hear" };
const kind = byId("watch-kind", HTMLSelectElement);
const target = byId("watch-target", HTMLInputElement);
const due = byId("watch-due", HTMLInputElement);
const say = byId("watch-say", HTMLInputElement);
const standing = byId("watch-standing", HTMLInputElement);

/** @param {Watch} watch */
function render({ id, kind, target, say, due, standing, weekdays, expires }) {
  const when = kind === "time" ? `On ${dated(due ?? 0)}` : `${VERBS[kind]} “${target}”`;
  const repeats = weekdays ? `every ${weekdays.map((day) => WEEKDAYS[day]).join(", ")}` : "every time";
  const facts = [say && `I will say “${say}”`, standing ? repeats : "once", expires && `until ${dated(expires)}`];
  return el(
    "li",
    { class: "card row" },
    el("div", { class: "grow" }, el("p", {}, when), hint(facts.filter(Boolean).join(", "))),
    smallButton("Remove", () => call("DELETE", `/watches/${id}`), { "aria-label": `Remove: ${when}` }),
  );
}

/** @param {Watch[]} watches */
const draw = (watches) => drawRows(part("watch-list"), watches, ({ id }) => `watch-${id}`, render);

/** @param {HTMLInputElement} field @param {boolean} isWanted */
function offer(field, isWanted) {
  field.disabled = !isWanted;
  field.closest("label")?.toggleAttribute("hidden", !isWanted);
}

on(kind, "change", () => {
  offer(target, kind.value !== "time");
  offer(due, kind.value === "time");
});
on(part("watching"), "submit", async () => {
  const what =
    kind.value === "time" ? { due: wallOf(due.value), cooldown_seconds: DAY_SECONDS } : { target: target.value };
  await post("/watches", { kind: kind.value, say: say.value.trim() || null, standing: standing.checked, ...what });
  target.value = "";
  say.value = "";
});

// A watch that expires does so with no event.
onShown(
  "watches",
  keptFresh(["watch", "alert", "bank"], () => get("/watches"), draw),
);
