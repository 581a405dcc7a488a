// Where the taught things were left, and the places that the wearer has been in.

import { get } from "./api.js";
import { el, hint, part } from "./dom.js";
import { thumbnail } from "./pictures.js";
import { drawRows } from "./rows.js";
import { isShown, onShown, whileShown } from "./sections.js";
import { keptFresh } from "./service.js";
import { dated } from "./time.js";

/** Nothing is kept while it is out of sight, where an erasure would not reach. @returns {Promise<[LeftThing[], KnownPlace[]]>} */
const load = async () => (isShown("bank") ? Promise.all([get("/whereabouts"), get("/places")]) : [[], []]);

/** @param {[LeftThing[], KnownPlace[]]} loaded */
function draw([things, places]) {
  drawRows(part("left-things"), things, ({ subject }) => `left-${encodeURIComponent(subject)}`, renderThing);
  drawRows(part("places"), places, ({ note, wall }) => `place-${note ?? `at-${wall}`}`, renderPlace);
}

/** @param {string} name @param {string} facts @param {import("./dom.js").Child} picture */
const card = (name, facts, picture) =>
  el("li", { class: "card row" }, el("div", { class: "grow" }, el("h3", {}, name), hint(facts)), picture);

/** @param {LeftThing} thing */
function renderThing({ subject, place, held, put_down, wall, shot, box }) {
  const seen = put_down ? "Put down" : "Last seen";
  const where = `${held ? "Last seen in your hand" : seen} ${place}`.trim();
  return card(subject, `${where}, ${dated(wall)}`, shot && thumbnail(shot.frame, shot.wall, box ? [{ box }] : []));
}

/** @param {string} text */
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {KnownPlace} place */
function renderPlace({ name, room, landmarks, visits, wall, shot }) {
  const title = name || capitalised(room) || "A place with no name";
  const fixtures = landmarks.length ? `${new Intl.ListFormat("en-GB").format(landmarks)} in view. ` : "";
  const times = visits > 1 ? `${visits} visits, the last ${dated(wall)}` : `Last there ${dated(wall)}`;
  const facts = `${capitalised(fixtures)}${times}`;
  return card(title, facts, shot && thumbnail(shot.frame, shot.wall));
}

const refresh = keptFresh(["answer", "bank"], load, draw);
onShown("bank", refresh);
whileShown("bank", refresh);
