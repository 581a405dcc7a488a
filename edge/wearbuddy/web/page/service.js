// Follows `/events`. All that the page shows of the service is drawn from here, so every open page shows the same.

import { lines, Refusal } from "./api.js";
import { sleep, toast } from "./dom.js";
import { onRelayed, relayEnded, share } from "./tabs.js";

const SILENT_SECONDS = 5; // the state comes every second
const RETRY_MS = 1000;
const FORGOT_AT = "forgot at"; // it outlasts a reload, as the unanswered questions do

/** The service's state, or null while there is no contact. @type {State | null} */
export let state = null;
/** It changes whenever what was fetched before may have been erased since. */
export let era = Date.now();
let mayHaveMissed = true; // events, since the last state

/** @type {((state: State | null) => void)[]} */
const stateListeners = [];
/** @type {((event: ServiceEvent) => void)[]} */
const eventListeners = [];
/** @type {(() => void)[]} */
const eraListeners = [];
/** @type {(() => void)[]} */
const forgettingListeners = [];

/** @param {(state: State | null) => void} listener is called about once a second */
export const onState = (listener) => stateListeners.push(listener);

/** @param {() => void} listener is called when the wearer has had something erased, even while there was no contact */
export const onForgetting = (listener) => forgettingListeners.push(listener);

/** @param {() => void} listener is called after an erasure, and on making contact, since one may have been missed */
export const onNewEra = (listener) => eraListeners.push(listener);

/**
 * Keeps a part of the page true to the service: after events of some `kinds`, and in each new era.
 * One load runs at a time, and one that fails is tried again. Returns a function that asks for another.
 * @template Loaded
 * @param {string[]} kinds @param {() => Promise<Loaded>} load @param {(loaded: Loaded) => void} draw
 */
export function keptFresh(kinds, load, draw) {
  let isOwed = false;
  let isLoading = false;
  let hasComplained = false;

  async function settle() {
    if (isLoading) return;
    isLoading = true;
    try {
      while (isOwed) {
        isOwed = false;
        const began = era;
        const loaded = await load();
        if (era === began) draw(loaded);
      }
      hasComplained = false;
    } catch (error) {
      isOwed = true;
      if (state && !hasComplained) toast(error);
      hasComplained = true;
    } finally {
      isLoading = false;
    }
  }

  function refresh() {
    isOwed = true;
    settle();
  }

  eventListeners.push((event) => kinds.includes(event.kind) && refresh());
  onNewEra(refresh);
  onState(() => state && settle());
  return refresh;
}

/** Never returns. */
export async function follow() {
  onRelayed((message, isNewConnection) => {
    if (isNewConnection) mayHaveMissed = true;
    receive(message);
  });
  while (true) {
    try {
      const isReplaced = await listen();
      if (isReplaced && (await relayEnded(SILENT_SECONDS))) {
        mayHaveMissed = true;
        continue;
      }
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) return location.reload(); // to the sign-in page
      if (error instanceof Refusal) toast(error);
    }
    setState(null);
    await sleep(RETRY_MS);
  }
}

/** Follows this tab's own connection. True if it hung up because another tab has opened one. */
async function listen() {
  const connection = share();
  let name = "";
  for await (const line of lines("GET", "/events?state=true", undefined, SILENT_SECONDS)) {
    if (line.startsWith("event: ")) name = line.slice("event: ".length);
    if (!line.startsWith("data: ")) continue;
    const message = { name, record: JSON.parse(line.slice("data: ".length)) };
    connection.relay(message);
    receive(message);
    if (connection.isReplaced()) return true;
  }
  return false;
}

/** @param {Message} message */
function receive({ name, record }) {
  if (name === "state") setState(record);
  else hear(record);
}

/** @param {State | null} newState */
function setState(newState) {
  const makesContact = newState && mayHaveMissed;
  const hasForgotten = newState && isNewForgetting(newState);
  state = newState;
  mayHaveMissed = !newState;
  if (hasForgotten) {
    for (const listener of forgettingListeners) listener();
  }
  if (makesContact || hasForgotten) beginEra();
  for (const listener of stateListeners) listener(state);
}

/** @param {State} newState */
function isNewForgetting({ forgot_at }) {
  const known = sessionStorage.getItem(FORGOT_AT);
  sessionStorage.setItem(FORGOT_AT, String(forgot_at));
  return known !== null && Number(known) !== forgot_at;
}

/** @param {ServiceEvent} event */
function hear(event) {
  for (const listener of eventListeners) listener(event);
  if (event.erased) beginEra();
}

function beginEra() {
  era += 1;
  for (const listener of eraListeners) listener();
}
