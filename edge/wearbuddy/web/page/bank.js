// The personal bank: teaching, and each entry with its evidence.

import { call, get, post } from "./api.js";
import { $, askInline, clock, confirmErasing, el, on, smallButton, toast } from "./dom.js";
import { thumbnail, toJpeg } from "./pictures.js";

const [FRAMES, SIDE] = [16, 1024];
const form = $("#teaching");
let drawn = "";

export async function loadBank() {
  const [subjects, proposals] = await Promise.all([get("/bank"), get("/bank/proposals")]);
  if (drawn === (drawn = JSON.stringify([subjects, proposals]))) return;
  $("#proposals").replaceChildren(...proposals.map(renderProposal));
  $("#subjects").replaceChildren(...subjects.map(render));
}

async function change(method, path, body) {
  await call(method, path, body);
  await loadBank();
}

function renderProposal({ id, evidence }) {
  const path = `/bank/proposals/${id}`;
  const name = () => askInline(row, "What it is called", "", (text) => change("POST", path, { name: text }));
  const row = el("div", { class: "row" }, el("p", { class: "grow" }, "You often hold this."), smallButton("Name it", name), smallButton("Dismiss", () => change("DELETE", path)));
  const pictures = evidence.map(({ frame, wall, box }) => thumbnail(frame, clock(wall), [{ box }]));
  return el("li", { class: "card" }, row, el("div", { class: "thumbnails" }, pictures));
}

// A routine's entries are its steps, in their order.
function renderEntries(kind, entries) {
  if (kind !== "routine") return entries.map((entry) => renderEntry(entry));
  const position = ({ moved_to, evidence }) => moved_to ?? evidence.reduce((sum, each) => sum + each.position, 0) / evidence.length;
  const steps = entries.filter(({ active }) => active).sort((first, second) => position(first) - position(second));
  return [...steps.map(renderEntry), ...entries.filter(({ active }) => !active).map((entry) => renderEntry(entry))];
}

function render({ name, kind, pending, entries }) {
  const remove = async () => (await confirmErasing(`Delete ${name}?`)) && change("DELETE", `/bank/subject?${new URLSearchParams({ name })}`);
  const title = el("h3", {}, name, " ", el("span", { class: "hint" }, kind, pending ? ", being studied…" : ""));
  const heading = el("div", { class: "row" }, title, smallButton("Delete", remove, { class: "small danger", "aria-label": `Delete ${name}` }));
  return el("li", { class: "card" }, heading, renderEntries(kind, entries));
}

function renderEntry({ id, type, descriptor, support, active, evidence, history }, stepsBefore = 0) {
  const path = `/bank/entries/${id}`;
  const edit = () => askInline(row, "Description", descriptor, (text) => change("PATCH", path, { descriptor: text }));
  const retract = () => change("POST", `${path}/retract`);
  const facts = `${type.replace("_", " ")}, support ${support}: ${history.map((event) => event.name.toLowerCase()).join(", ")}`;
  const row = el(
    "div",
    { class: `row entry ${active ? "" : "retracted"}` },
    thumbnail(evidence[0].frames[0], id, [{ box: evidence[0].box }]),
    el("div", { class: "grow" }, el("p", { class: "descriptor" }, descriptor), el("p", { class: "hint" }, facts)),
    active && el("div", { class: "row" }, smallButton("Edit", edit, { "aria-label": `Edit ${id}` }), smallButton("Retract", retract, { "aria-label": `Retract ${id}` })),
    stepsBefore > 0 && smallButton("Earlier", () => change("POST", `${path}/move`, { step: stepsBefore }), { "aria-label": `Move ${id} earlier` }),
  );
  return row;
}

const next = (target, event) => new Promise((done, fail) => Object.assign(target, { [`on${event}`]: done, onerror: fail }));

async function encoded(source) {
  const reader = new FileReader();
  reader.readAsDataURL(await toJpeg(source, SIDE));
  await next(reader, "load");
  return reader.result.split(",")[1];
}

// Files are scaled down here, so that a phone's photos and videos make a small request.
async function toClip(file) {
  const url = URL.createObjectURL(file);
  try {
    if (!file.type.startsWith("video/")) return { pictures: [await encoded(await createImageBitmap(file))] };
    const [video, pictures] = [el("video", { src: url, preload: "auto" }), []];
    await next(video, "loadedmetadata");
    for (let number = 0; number < FRAMES; number += 1) {
      video.currentTime = ((number + 0.5) * video.duration) / FRAMES;
      await next(video, "seeked");
      pictures.push(await encoded(video));
    }
    return { pictures, seconds: video.duration };
  } catch {
    throw new Error(`This browser cannot read ${file.name}. Nothing was taught.`);
  } finally {
    URL.revokeObjectURL(url);
  }
}

const labelButton = () => ($("#teach").textContent = `Teach from the ${form.elements.files.files.length ? "files" : "live view"}`);
on(form.elements.files, "change", labelButton);
on(form, "submit", async () => {
  const { name, kind, files } = form.elements;
  const subject = await post("/bank", { name: name.value, kind: kind.value, clips: await Promise.all([...files.files].map(toClip)) });
  toast(`Studying ${subject.name}.`);
  form.reset();
  labelButton();
  await loadBank();
});
