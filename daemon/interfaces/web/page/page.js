// Names are users' text: they only ever reach the page as textContent or as a value.
import { drawLearning, drawWorld } from "./soda.js";
/** @import { Answer, Cue, FieldEvent, Setting, Status, View } from "./types" */

/** @type {(selector: string, within?: ParentNode) => any} */
const $ = (selector, within = document) => within.querySelector(selector);
/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
/** @type {(tag: string, properties: object, ...children: (Node | string)[]) => any} */
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

/** @type {Record<string, string>} */
const HINTS = {
  idle: "To teach: Observe to show it cues, Train to give each an action, then Perform.",
  observe: "Let it see the empty scene. Then hold one cue for three seconds, or make a motion three times. Rest, and show the next.",
  train: "Hold up a cue. The robot tries an action: answer Good or No, until the cue is marked learned.",
  perform: "Show a cue, and the robot does what it learned. If it acts on something that was no cue, answer No.",
  babble: "It moves about to map its sensors.",
  options: "It learns to move between the places on its map.",
  task: "It practises the task.",
  execute: "It does the task once.",
  stopped: "Nothing moves until you release it.",
};
/** @type {Record<string, string>} */
const KEYS = { g: "reward", n: "punish", u: "undo", escape: "stop" };

/** @type {View | null} */
let view = null;
/** @type {number | undefined} */
let noticeTimer;

/** @param {string} text */
function notice(text) {
  Object.assign($("#notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("#notice").hidden = true), 5000);
}

/** @type {(verb: string, args?: object) => Promise<Answer>} */
async function send(verb, args = {}) {
  try {
    const request = { method: "POST", headers: { "X-Otp": "1" }, body: JSON.stringify(args) };
    const answer = await (await fetch(`api/cmd/${verb}`, request)).json();
    const message = answer.error ?? answer.warning ?? answer.effect;
    if (message) notice(message);
    return answer;
  } catch {
    notice(`The robot did not get “${verb}”.`);
    return { ok: false };
  }
}

// Redrawing what has not changed would close a menu, or lose what is being typed.
const drawn = new Map();
/** @type {(part: string, value: unknown, draw: () => void) => void} */
function whenChanged(part, value, draw) {
  const text = JSON.stringify(value);
  if (drawn.get(part) !== text) draw();
  drawn.set(part, text);
}

/** @type {(select: HTMLSelectElement, values: string[], chosen: string | null, blank?: string) => void} */
function fill(select, values, chosen, blank) {
  const options = values.map((value) => new Option(value, value));
  select.replaceChildren(...(blank ? [new Option(blank, "")] : []), ...options);
  select.value = chosen ?? (blank ? "" : values[0]);
}

/** @param {string} name */
function cueCard(name) {
  const card = $("#cue").content.firstElementChild.cloneNode(true);
  card.dataset.cue = $(".rename", card).value = name;
  $(".kind", card).onchange = (/** @type {FieldEvent} */ { target }) => send("kind", { cue: name, kind: target.value });
  $(".rename", card).onchange = async (/** @type {FieldEvent} */ { target }) => {
    if (!(await send("rename", { cue: name, name: target.value })).ok) target.value = name;
  };
  $(".assign", card).onchange = (/** @type {FieldEvent} */ { target }) => target.value && send("assign", { cue: name, action: target.value });
  $(".merge", card).onchange = (/** @type {FieldEvent} */ { target }) => {
    if (confirm(`Make “${name}” part of “${target.value}”?`)) send("merge", { cue: name, into: target.value });
    target.value = "";
  };
  $(".forget", card).onclick = () => confirm(`Forget “${name}” and its pictures?`) && send("forget", { cue: name });
  return card;
}

// The count is in the address, so that a picture is fetched again once the examples have moved up.
/** @type {(card: HTMLElement, cue: Cue) => void} */
function drawExamples(card, { name, kind, kinds, pictures }) {
  /** @param {number} example */
  const address = (example) => `api/picture?${new URLSearchParams({ cue: name, example: `${example}`, of: `${pictures}` })}`;
  /** @type {(_: unknown, index: number) => HTMLElement} */
  const button = (_, index) =>
    element(
      "button",
      { onclick: () => confirm(`Delete this example of “${name}”?`) && send("forget-example", { cue: name, example: index + 1 }) },
      element("img", { src: address(index + 1), alt: `Example ${index + 1}` }),
      "Delete",
    );
  const more = $(".more", card);
  const drawButtons = () => {
    const length = more.ariaExpanded === "true" ? pictures : 0;
    if ($(".examples", card).children.length !== length) $(".examples", card).replaceChildren(...Array.from({ length }, button));
  };
  more.textContent = `${pictures} example${pictures > 1 ? "s" : ""}`;
  more.onclick = () => {
    more.ariaExpanded = more.ariaExpanded !== "true";
    drawButtons();
  };
  more.parentElement.hidden = !kinds.length;
  fill($(".kind", card), kinds, kind);
  $("img", card).src = address(1);
  drawButtons();
}

/** @param {Status} status */
function drawCues({ cues, actions }) {
  const names = cues.map((cue) => cue.name);
  const cards = new Map([...$("#cues").children].map((card) => [card.dataset.cue, card]));
  cards.forEach((card, name) => names.includes(name) || card.remove());
  $("#no-cues").hidden = cues.length > 0;
  for (const cue of cues) {
    const card = cards.get(cue.name) ?? $("#cues").appendChild(cueCard(cue.name));
    fill($(".assign", card), actions, cue.action, "No action yet");
    fill($(".merge", card), names.filter((name) => name !== cue.name), null, "Merge into…");
    drawExamples(card, cue);
    const progress = cue.learned ? "Learned" : cue.seen_enough ? "Ready to train" : "Show it for longer";
    $("small", card).textContent = progress + (cue.too_alike ? `. Too like “${cue.too_alike}”` : "");
  }
}

/** @param {View} view */
function caption({ status, performed }) {
  if (status.trial) return `${status.trial.cue}: ${status.trial.action}?`;
  if (status.mode === "perform" && status.cue && performed) return `${status.cue} → ${performed}`;
  return status.cue ?? status.advice ?? (status.naming ? `Show “${status.naming}”` : "");
}

/** @param {View} view */
function draw(view) {
  const { status, box } = view;
  document.title = `${status.name}: ${status.mode}`;
  const texts = {
    "#name": status.name,
    "#mode": status.mode,
    "#hint": HINTS[status.mode],
    "#seen": caption(view),
    "#waiting span": `It waits to go on with ${status.resume}: ${status.waiting}.`,
    "#naming button": status.naming ? "Done" : "Name it",
  };
  for (const [part, text] of Object.entries(texts)) whenChanged(part, text, () => ($(part).textContent = text));
  const shown = {
    "#release": status.mode === "stopped",
    "#waiting": status.waiting,
    "#naming": status.mode === "observe" && status.profile !== "paper",
    "#camera": view.has_camera,
    "#cards": view.cards.length,
    "#countdown": status.trial,
    "#box": box,
    "#soda": status.soda,
  };
  for (const [part, visible] of Object.entries(shown)) $(part).hidden = !visible;
  for (const button of document.querySelectorAll("[data-mode]")) button.ariaPressed = String(button.getAttribute("data-mode") === status.mode);
  Object.assign($("#countdown"), { max: view.feedback_seconds, value: view.seconds_left ?? 0 });
  if (box) $("#box").style.inset = [box[1], 1 - box[2], 1 - box[3], box[0]].map((share) => `${100 * share}%`).join(" ");
  whenChanged("cards", [view.cards, view.card], () => fill($("#cards select"), view.cards, view.card, "Nothing"));
  whenChanged("cues", [status.cues, status.actions], () => drawCues(status));
  for (const card of $("#cues").children) card.classList.toggle("seen", card.dataset.cue === status.cue);
  whenChanged("health", status.health, () => {
    /** @param {[string, string]} entry */
    const item = ([part, verdict]) => element("li", { className: verdict === "ok" ? "ok" : "" }, verdict === "ok" ? part : `${part}: ${verdict}`);
    $("#health").replaceChildren(...Object.entries(status.health).map(item));
  });
  if (status.soda) {
    const { steps, prototypes, coverage, success_rate: rate, mean_return: meanReturn, task, tasks } = status.soda;
    const success = rate === null ? "" : `, ${Math.round(100 * rate)}% success`;
    const result = meanReturn === null ? success : `, mean return ${meanReturn.toFixed(1)}`;
    $("#curve + figcaption").textContent = `${meanReturn === null ? "Success" : "Return"}, by steps`;
    $("#progress").textContent = `${steps} steps, ${prototypes} prototypes, ${Math.round(100 * coverage)}% of options tried${result}`;
    whenChanged("tasks", [task, tasks], () => fill($("#task"), tasks, task));
    drawWorld($("#world"), view.scene);
  }
}

async function drawSettings() {
  const [answer, schema] = await Promise.all([send("config"), fetch("api/schema").then((reply) => reply.json())]);
  /** @param {string} key */
  const described = (key) =>
    key.split(".").reduce((entry, name) => (entry.$ref ? schema.$defs[entry.$ref.split("/").pop()] : entry).properties[name], schema);
  /** @param {object} args */
  const change = async (args) => {
    const { restart_needed: waiting } = await send("config", args);
    if (waiting?.length) notice(`A restart will apply ${waiting.join(", ")}.`);
    drawSettings();
  };
  /** @param {[string, Setting]} entry */
  const row = ([key, { value, source }]) => {
    const { description, enum: choices, type } = described(key);
    const input = element(choices || type === "boolean" ? "select" : "input", { name: key });
    if (input.tagName === "SELECT") fill(input, choices ?? ["true", "false"], String(value));
    input.value = value ?? "";
    input.onchange = () => change({ set: { [key]: input.value || null } });
    const reset = element("button", { disabled: source !== "set", onclick: () => change({ reset: [key] }) }, "Reset");
    return element("label", { className: "row" }, element("span", {}, key, element("small", {}, description.replaceAll("`", ""))), input, reset);
  };
  $("#settings div").replaceChildren(...Object.entries(answer.settings ?? {}).filter(([, entry]) => entry.settable).map(row));
}

/** @type {(milliseconds: number, work: () => Promise<void>) => Promise<never>} */
async function poll(milliseconds, work) {
  for (;;) {
    try {
      if (!document.hidden) await work();
    } catch {
      $("#mode").textContent = "not connected";
      drawn.delete("#mode");
    }
    await pause(milliseconds);
  }
}

/** @param {string} path */
const get = async (path) => {
  const reply = await fetch(path, { signal: AbortSignal.timeout(3000) });
  if (reply.status === 401) location.reload(); // the token was replaced, and the server asks for the new one
  if (!reply.ok) throw new Error(reply.statusText);
  return reply;
};

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (button?.dataset.verb) send(button.dataset.verb);
  if (button?.dataset.mode) send("mode", { mode: button.dataset.mode, task: button.closest("#soda") ? $("#task").value : null });
});
document.addEventListener("keydown", (event) => {
  const verb = KEYS[event.key?.toLowerCase()];
  const meant = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement);
  if (verb && (meant || verb === "stop")) {
    event.preventDefault();
    send(verb);
  }
});
$("#cards select").onchange = (/** @type {FieldEvent} */ { target }) => send("show", { card: target.value || null });
$("#naming").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  const input = $("#naming input");
  send("cue", { name: input.value || null });
  input.value = "";
};
$("#settings").ontoggle = () => $("#settings").open && drawSettings();

poll(200, async () => {
  draw((view = await (await get("api/view")).json()));
});
poll(120, async () => {
  if (!view?.has_camera) return;
  const [image, picture] = [$("#camera img"), await (await get("api/frame")).blob()];
  URL.revokeObjectURL(image.src);
  if (picture.size) image.src = URL.createObjectURL(picture);
  else image.removeAttribute("src");
});
poll(1000, async () => {
  const soda = view?.status.soda;
  if (soda) drawLearning($("#map"), $("#curve"), await (await get("api/soda")).json(), soda.mean_return !== null);
});
