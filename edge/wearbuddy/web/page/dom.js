// Building the page. Text only ever becomes text nodes, so no name or answer can be read as markup.

export const $ = (selector) => document.querySelector(selector);

export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) on(element, name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

// Every action's failure is shown, and a form never reloads the page.
export function on(element, type, action) {
  element.addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      toast(error.message);
    }
  });
}

let toastTimer;
export function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), 6000);
}

export const smallButton = (label, onclick, attributes = {}) =>
  el("button", { class: "small", type: "button", onclick, ...attributes }, label);

export const clock = (wall) => new Date(1000 * wall).toLocaleTimeString([], { hourCycle: "h23" });

// Puts a one-line form after `anchor`, and gives the focus back when it is done.
export function askInline(anchor, label, value, save) {
  if (anchor.nextElementSibling?.matches("form")) return anchor.nextElementSibling.elements[0].focus();
  const [opener, input] = [document.activeElement, el("input", { "aria-label": label, placeholder: label, value, required: "", class: "grow" })];
  const close = () => (form.remove(), opener.focus());
  const form = el(
    "form",
    { class: "row", onsubmit: async () => (await save(input.value), close()) },
    input,
    el("button", { class: "primary" }, "Save"),
    el("button", { type: "button", onclick: close }, "Cancel"),
  );
  anchor.after(form);
  input.focus();
}

export function confirmErasing(title, { chooseSpan = false } = {}) {
  const dialog = $("#confirming");
  $("#confirming-title").textContent = title;
  $("#span-label").hidden = !chooseSpan;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => done(dialog.returnValue === "yes"), { once: true }));
}
