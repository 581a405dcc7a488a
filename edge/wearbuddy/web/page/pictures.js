// Frames: as thumbnails, enlarged, with boxes drawn on them, and on their way to the service.

import { $, el } from "./dom.js";

export function drawBoxes(picture, boxes) {
  picture.querySelectorAll(".box").forEach((box) => box.remove());
  for (const { box: [x0, y0, x1, y1], kind = "", source = "" } of boxes) {
    if (x1 - x0 === 1 && y1 - y0 === 1) continue;
    const mark = el("div", { class: `box ${kind} ${source}`, "aria-hidden": "true" }, kind && el("span", {}, kind));
    const percent = (fraction) => `${100 * fraction}%`;
    Object.assign(mark.style, { left: percent(x0), top: percent(y0), width: percent(x1 - x0), height: percent(y1 - y0) });
    picture.append(mark);
  }
}

export function thumbnail(frame, caption, boxes = []) {
  const enlarge = () => {
    $("#viewer img").src = `/frames/${frame}`;
    $("#viewer-caption").textContent = caption;
    drawBoxes($("#viewer .picture"), boxes);
    $("#viewer").showModal();
  };
  const thinnedOut = ({ target }) => {
    button.disabled = true;
    target.replaceWith("No longer kept. ");
  };
  const image = el("img", { src: `/frames/${frame}?width=240`, alt: "", loading: "lazy", onerror: thinnedOut });
  const button = el("button", { class: "thumbnail", "aria-label": `Open the frame: ${caption}`, onclick: enlarge }, image, caption);
  return button;
}

export function toJpeg(source, longestSide) {
  const [width, height] = [source.videoWidth ?? source.width, source.videoHeight ?? source.height];
  const scale = Math.min(1, longestSide / Math.max(width, height));
  const canvas = el("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
  canvas.getContext("2d").drawImage(source, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.88));
}
