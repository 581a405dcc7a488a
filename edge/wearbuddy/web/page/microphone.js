// Push-to-talk: hold the button, or tap it to start and again to stop.

import { post } from "./api.js";
import { ask, prepare } from "./conversation.js";
import { $, on, toast } from "./dom.js";
import { takeTheFloor } from "./speech.js";

const [HOLD_MS, MAX_MS] = [500, 55000];
const button = $("#talk");
let [finish, pressedAt] = [null, Infinity];

async function listen() {
  if (!navigator.mediaDevices) throw new Error("A browser gives its microphone only to HTTPS pages. Start the service with --https.");
  const finished = new Promise((done) => (finish = done));
  const limit = setTimeout(finish, MAX_MS);
  let stream, sound;
  try {
    takeTheFloor();
    prepare();
    stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    const recorder = new MediaRecorder(stream);
    const recorded = new Promise((done) => (recorder.ondataavailable = ({ data }) => done(data)));
    recorder.start();
    button.setAttribute("aria-pressed", "true");
    await finished;
    recorder.stop();
    sound = await recorded;
  } finally {
    clearTimeout(limit);
    stream?.getTracks().forEach((track) => track.stop());
    button.setAttribute("aria-pressed", "false");
    finish = null;
  }
  const { text } = sound.size ? await post("/transcribe", sound) : {};
  if (!text) return toast("I heard nothing.");
  $("#aloud").checked = true;
  await ask(text);
}

const toggle = () => (finish ? finish() : listen());
on(button, "pointerdown", (event) => {
  button.setPointerCapture(event.pointerId);
  pressedAt = event.timeStamp;
  return toggle();
});
on(button, "pointerup", (event) => event.timeStamp - pressedAt > HOLD_MS && finish?.());
// A keyboard or a screen reader clicks with no pointer.
on(button, "click", (event) => !event.detail && toggle());
