// Teaching from the live view or from files. Files are scaled down here, so that a phone's make a small request.

import { get, post, SLOW_SECONDS } from "./api.js";
import { byId, el, on, part, setText, toast } from "./dom.js";
import { toJpeg } from "./pictures.js";
import { onState } from "./service.js";

const MOST_FILES = 32;
const MOST_BYTES = 16e6;
const FRAMES_OF_A_VIDEO = 16;
const LONGEST_SIDE = 1024;
const SEEK_MS = 20000;
const form = byId("teaching", HTMLFormElement);
const nameField = byId("teach-name", HTMLInputElement);
const chooser = byId("teach-files", HTMLInputElement);
const button = byId("teach", HTMLButtonElement);
const progress = byId("teach-progress", HTMLProgressElement);

async function teach() {
  const files = [...(chooser.files ?? [])];
  if (files.length > MOST_FILES) throw new Error(`Choose up to ${MOST_FILES} files at a time, not ${files.length}.`);
  const name = nameField.value;
  const kind = byId("teach-kind", HTMLSelectElement).value;
  const clips = [];
  for (const [done, file] of files.entries()) {
    clips.push(await clipOf(file, (share) => progress.setAttribute("value", String((done + share) / files.length))));
  }
  progress.removeAttribute("value");
  /** @type {Subject[]} */
  const before = await get("/bank");
  const taught = await send(name, kind, clips);
  const isNothingNew = before.some((known) => known.name === taught.name && known.clips.length === taught.clips.length);
  toast(isNothingNew ? `I have those pictures of ${taught.name} already.` : `Studying ${taught.name}.`);
  if (nameField.value === name) form.reset(); // else the next lesson is being typed
}

/**
 * Sends clips in as many requests as their size needs. With none, the live view is taught.
 * @param {string} name @param {string} kind @param {object[]} clips
 * @returns {Promise<Subject>}
 */
async function send(name, kind, clips) {
  if (clips.length < 2 || JSON.stringify(clips).length < MOST_BYTES) {
    return post("/bank", { name, kind, clips }, SLOW_SECONDS);
  }
  const half = Math.ceil(clips.length / 2);
  await send(name, kind, clips.slice(0, half));
  return send(name, kind, clips.slice(half));
}

/** @param {File} file @param {(share: number) => void} onProgress */
async function clipOf(file, onProgress) {
  const address = URL.createObjectURL(file);
  try {
    if (file.type.startsWith("video/"))
      return await sampled(el("video", { src: address, preload: "auto" }), onProgress);
    const pictures = [await encoded(await createImageBitmap(file))];
    onProgress(1);
    return { pictures };
  } catch {
    throw new Error(`This browser cannot read ${file.name}. Nothing was taught.`);
  } finally {
    URL.revokeObjectURL(address);
  }
}

/** @param {HTMLVideoElement} video @param {(share: number) => void} onProgress */
async function sampled(video, onProgress) {
  await next(video, "loadedmetadata");
  // One that was written as it was filmed has no length until its end has been found.
  if (!Number.isFinite(video.duration)) await seek(video, Number.MAX_SAFE_INTEGER);
  const seconds = Number.isFinite(video.duration) ? video.duration : video.currentTime;
  const pictures = [];
  while (pictures.length < FRAMES_OF_A_VIDEO) {
    await seek(video, ((pictures.length + 0.5) * seconds) / FRAMES_OF_A_VIDEO);
    pictures.push(await encoded(video));
    onProgress(pictures.length / FRAMES_OF_A_VIDEO);
  }
  return { pictures, seconds };
}

/** @param {HTMLVideoElement} video @param {number} seconds */
function seek(video, seconds) {
  video.currentTime = seconds;
  return next(video, "seeked");
}

/** @param {EventTarget} target @param {string} type */
function next(target, type) {
  return new Promise((done, fail) => {
    target.addEventListener(type, done, { once: true });
    target.addEventListener("error", fail, { once: true });
    setTimeout(fail, SEEK_MS);
  });
}

/** As a JPEG in base 64. @param {HTMLVideoElement | ImageBitmap} source */
async function encoded(source) {
  const reader = new FileReader();
  reader.readAsDataURL(await toJpeg(source, LONGEST_SIDE));
  await next(reader, "load");
  return String(reader.result).split(",")[1];
}

function labelButton() {
  button.textContent = chooser.files?.length ? "Teach from the files" : "Teach from the live view";
}

on(chooser, "change", labelButton);
on(form, "submit", async () => {
  if (!progress.hidden) return;
  progress.hidden = false;
  try {
    await teach();
  } finally {
    progress.hidden = true;
    labelButton();
  }
});
onState((state) => {
  if (!state) return;
  byId("person", HTMLOptionElement).disabled = !state.offers.people;
  setText(part("person"), state.offers.people ? "A person" : "A person (switched off)");
});
