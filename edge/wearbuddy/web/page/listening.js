// This browser's microphone as the service's ear: for notes of what is said, and for the wake phrase.

import { post } from "./api.js";
import { ask } from "./conversation.js";
import { $, on, toast } from "./dom.js";

const PIECE_MS = 500;
const MOST_SECONDS = 30;
const button = $("#listen");
let stream = null;

export function showListening({ listening, paused, offers }) {
  $("#listening").hidden = !listening;
  button.hidden = !offers.listening || paused;
  if (button.hidden) stop();
}

// The page does not listen to its own voice, nor to a question that goes by the Talk button.
const isMuted = () => window.speechSynthesis?.speaking || $("#talk").getAttribute("aria-pressed") === "true";

async function listen() {
  if (!navigator.mediaDevices) throw new Error("A browser gives its microphone only to HTTPS pages. Start the service with --https.");
  const mine = await navigator.mediaDevices.getUserMedia({ audio: true });
  stop();
  stream = mine;
  mine.getAudioTracks()[0].onended = stop;
  button.setAttribute("aria-pressed", "true");
  const context = new AudioContext();
  try {
    const pieces = await tap(context, mine);
    while (stream === mine) {
      await new Promise((done) => setTimeout(done, PIECE_MS));
      const heard = await post(`/sound?last=${stream !== mine}`, toWav(pieces.splice(0), context.sampleRate)).catch(missed);
      if (heard.paused) stop();
      for (const request of heard.requests) {
        $("#aloud").checked = true;
        await ask(request);
      }
    }
  } finally {
    if (stream === mine) stop();
    await context.close();
  }
}

function missed(error) {
  toast(error.message);
  return { requests: [] };
}

// Returns a list to which the microphone's samples keep being added.
async function tap(context, microphone) {
  await context.audioWorklet.addModule("/page/tap.js");
  const node = new AudioWorkletNode(context, "tap", { numberOfOutputs: 0 });
  const pieces = [];
  node.port.onmessage = ({ data }) => {
    pieces.push(isMuted() ? data.fill(0) : data);
    if (pieces.length * data.length > MOST_SECONDS * context.sampleRate) pieces.shift();
  };
  context.createMediaStreamSource(microphone).connect(node);
  return pieces;
}

function toWav(pieces, rate) {
  const samples = pieces.map((piece) => Int16Array.from(piece, (value) => 32767 * Math.max(-1, Math.min(1, value))));
  const bytes = samples.reduce((sum, piece) => sum + piece.byteLength, 0);
  const [pcm, channels, bytesPerSample] = [1, 1, 2];
  const format = [Uint16Array.of(pcm, channels), Uint32Array.of(rate, rate * bytesPerSample), Uint16Array.of(bytesPerSample, 16)];
  return new Blob(["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", Uint32Array.of(16), ...format, "data", Uint32Array.of(bytes), ...samples]);
}

function stop() {
  stream?.getTracks().forEach((track) => track.stop());
  stream = null;
  button.setAttribute("aria-pressed", "false");
}

on(button, "click", () => (stream ? stop() : listen()));
