// The live view with its cues, and this browser's camera as the source.

import { post } from "./api.js";
import { $, el, on } from "./dom.js";
import { drawBoxes, toJpeg } from "./pictures.js";

const CUE_SECONDS = 8;
const video = Object.assign(el("video", { playsinline: "" }), { muted: true });
let cues = { list: [], until: 0 };
let [facing, rate, wakeLock] = ["environment", 1, null];

export function showCues(list) {
  cues = { list, until: Date.now() + 1000 * CUE_SECONDS };
}

export function showView({ view, recording, paused, offers }) {
  const image = $("#view img");
  image.hidden = !view;
  if (!view) image.removeAttribute("src");
  else if (!image.src.includes(`/${view.frame}?`)) image.src = `/frames/${view.frame}?width=960`;
  $("#view").classList.toggle("stale", !recording);
  const gaze = view?.gaze ? [{ kind: "gaze", source: "measured", box: [...view.gaze, ...view.gaze] }] : [];
  const shown = view && Date.now() < cues.until ? [...gaze, ...cues.list.filter((cue) => !(view.gaze && cue.kind === "gaze"))] : gaze;
  drawBoxes($("#view"), shown);
  $("#cues").textContent = shown.map((cue) => `${cue.kind}: ${cue.source}`).join(" · ");
  $("#camera-controls").hidden = !(rate = offers.push_fps) || paused;
  if (paused) stopCamera();
}

export async function pushFrame() {
  if (video.srcObject && video.videoWidth) await post("/frames", await toJpeg(video, 1600));
}

async function startCamera() {
  if (!navigator.mediaDevices) throw new Error("A browser gives its camera only to HTTPS pages. Start the service with --https.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: facing, width: { ideal: 1280 } } });
  video.srcObject = stream;
  stream.getVideoTracks()[0].onended = stopCamera;
  await video.play();
  showCameraState();
  // A phone that sleeps in a pocket stops filming.
  wakeLock = await navigator.wakeLock?.request().catch(() => null);
  while (video.srcObject === stream) {
    // A failed push shows in the status line. Pushing a little early keeps every sampling interval filled.
    await Promise.all([pushFrame().catch(() => {}), new Promise((done) => setTimeout(done, 900 / rate))]);
  }
}

function stopCamera() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
  wakeLock?.release();
  showCameraState();
}

function showCameraState() {
  $("#camera").textContent = video.srcObject ? "Stop this camera" : "Use this camera";
  $("#flip").hidden = !video.srcObject;
}

on($("#camera"), "click", () => (video.srcObject ? stopCamera() : startCamera()));
on($("#flip"), "click", () => {
  facing = facing === "user" ? "environment" : "user";
  stopCamera();
  return startCamera();
});
