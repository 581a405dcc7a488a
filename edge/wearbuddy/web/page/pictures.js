// Frames: as thumbnails, enlarged, with boxes drawn on them, and on their way to the service.

import { call, Refusal, withQuery } from "./api.js";
import { showDialog } from "./dialogs.js";
import { byId, el, on, part } from "./dom.js";
import { showSection } from "./sections.js";
import { era, onNewEra, onState } from "./service.js";
import { dated } from "./time.js";

/** @typedef {{box: Box, kind?: Cue["kind"]}} Mark */

const THUMBNAIL_WIDTH = 240;
const JPEG_QUALITY = 0.88;
const CUE_LABELS = { gaze: "Where you looked", hands: "Your hands", described: "" };
const viewer = byId("viewer", HTMLDialogElement);
const dayLink = byId("viewer-day", HTMLAnchorElement);

/** The pictures that failed to load, though they may still be kept. @type {Set<() => void>} */
const retries = new Set();

/**
 * After "forget everything" an id may come again, so each era has addresses of its own.
 * @param {number} frame @param {number} [width]
 */
export const frameAddress = (frame, width) => withQuery(`/frames/${frame}`, width ? { width, era } : { era });

/** A picture that says why it is missing, and is tried again unless it is gone. @param {string} address @param {string} alt */
export function picture(address, alt) {
  const image = el("img", { src: address, alt, loading: "lazy" });
  const frame = el("span", { class: "picture" }, image);
  const retry = () => image.isConnected && image.setAttribute("src", `${address}&retry=${Date.now()}`);
  on(image, "load", () => frame.removeAttribute("data-missing"));
  on(image, "error", async () => {
    const failure = await call("GET", address).catch((error) => error);
    const isGone = failure instanceof Refusal && failure.status === 404;
    frame.dataset.missing = isGone ? "No longer kept" : "Not loaded yet";
    if (!isGone) retries.add(retry);
  });
  return frame;
}

/** @param {Mark[]} marks */
export function boxes(marks) {
  const parts = marks.filter(({ box: [left, top, right, bottom] }) => right - left < 1 || bottom - top < 1);
  return parts.map(({ box: [left, top, right, bottom], kind = "described" }) => {
    const mark = el("span", { class: `box ${kind}` }, CUE_LABELS[kind] && el("span", {}, CUE_LABELS[kind]));
    mark.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    return mark;
  });
}

/** @param {number} frame @param {number | null} wall none for a picture that was taught @param {Mark[]} marks */
export function thumbnail(frame, wall, marks = []) {
  const caption = wall === null ? "As taught" : dated(wall);
  const attributes = { class: "thumbnail", type: "button", "aria-label": `Open the picture: ${caption}` };
  const button = el("button", attributes, picture(frameAddress(frame, THUMBNAIL_WIDTH), ""), caption);
  on(button, "click", async () => {
    const enlarged = picture(frameAddress(frame), "The picture, enlarged");
    enlarged.append(...boxes(marks));
    part("viewer-picture").replaceChildren(enlarged);
    part("viewer-caption").textContent = caption;
    dayLink.hidden = wall === null;
    dayLink.hash = `timeline/${wall}`;
    await showDialog(viewer);
    part("viewer-picture").replaceChildren();
  });
  return button;
}

/** @param {HTMLVideoElement | ImageBitmap} source @param {number} longestSide @returns {Promise<Blob>} */
export function toJpeg(source, longestSide) {
  const isVideo = source instanceof HTMLVideoElement;
  const width = isVideo ? source.videoWidth : source.width;
  const height = isVideo ? source.videoHeight : source.height;
  const scale = Math.min(1, longestSide / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot scale pictures.");
  context.fillStyle = "white"; // or what is transparent would turn black
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
}

// The day takes the dialog's place in the history, so that Back leads to where the picture was opened.
on(dayLink, "click", (event) => {
  event.preventDefault();
  history.replaceState(null, "", dayLink.href);
  viewer.close();
  showSection();
});
onNewEra(() => viewer.close());
onState((state) => {
  if (!state) return;
  for (const retry of retries) retry();
  retries.clear();
});
