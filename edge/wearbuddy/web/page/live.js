// The newest frame, with where the wearer looked in it.

import { byId, on, part, setText } from "./dom.js";
import { boxes, frameAddress } from "./pictures.js";
import { isShown } from "./sections.js";
import { onNewEra, onState } from "./service.js";
import { dated } from "./time.js";

const WIDTH = 960;
const image = byId("view-image", HTMLImageElement);

function clear() {
  image.hidden = true;
  image.removeAttribute("src");
  part("view-marks").replaceChildren();
  part("view-caption").replaceChildren();
}

/** @param {NewestFrame} view */
function show({ frame, gaze }) {
  const address = frameAddress(frame, WIDTH);
  if (image.getAttribute("src") === address) return;
  image.src = address;
  image.hidden = false;
  part("view-marks").replaceChildren(...boxes(gaze ? [{ kind: "gaze", box: [...gaze, ...gaze] }] : []));
}

onState((state) => {
  part("view").classList.toggle("stale", !state?.recording);
  if (!state || !isShown("ask")) return;
  if (!state.view) return clear();
  show(state.view);
  setText(part("view-caption"), state.recording ? "" : `Last seen ${dated(state.view.wall)}`);
});
onNewEra(clear);
on(image, "error", clear);
