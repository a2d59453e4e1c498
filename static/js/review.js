// Confirm or correct an image's boxes and labels. Each box is a shape and a set of fields.

const SVG = "http://www.w3.org/2000/svg";
const GENDER_KEYS = { f: "female", m: "male", b: "non-binary", u: "unclear" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const byId = (id) => document.getElementById(id);
const [form, stage] = [byId("review"), byId("stage")];
const scene = form && JSON.parse(byId("scene").textContent);
const boxes = [];
let unsaved = false;
let saving = false;

function shape(name, parent, className = "") {
  const made = parent.appendChild(document.createElementNS(SVG, name));
  made.setAttribute("class", className);
  return made;
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

const place = (rect, [x, y, width, height]) => set(rect, { x, y, width, height });
const within = (value, low, high) => Math.max(low, Math.min(high, Math.round(value)));

function moved([x, y, w, h], dx, dy) {
  return [within(x + dx, 0, scene.size[0] - w), within(y + dy, 0, scene.size[1] - h), w, h];
}

function resized([x, y, w, h], dx, dy) {
  return [x, y, within(w + dx, 1, scene.size[0] - x), within(h + dy, 1, scene.size[1] - y)];
}

function add(kind, given) {
  const number = boxes.filter((box) => box.kind === kind).length + 1;
  const name = `${kind === "face" ? "Face" : "Person"} ${number}`;
  const row = byId("box-row").content.firstElementChild.cloneNode(true);
  const group = shape("g", stage, kind);
  const parts = { rect: shape("rect", group), corner: shape("circle", group), text: shape("text", group) };
  const box = { face: null, gender: "", age_bin: null, removed: false, ...given, kind, name, row, group, ...parts };
  set(group, { tabindex: 0, role: "img" });
  row.querySelector("legend").textContent = name;
  row.querySelector(".checkbox span").textContent = `It is not a ${kind}`;
  const said = row.querySelector("[data-part=model]");
  if (kind === "person") row.querySelector("[data-part=labels]").remove();
  else if (box.face === null) said.textContent = "The detector missed it.";
  else if (box.model) said.textContent = `The model's label: ${box.model}`;
  row.addEventListener("change", () => change(box, readRow(box)));
  for (const one of [row, group]) one.addEventListener("focusin", () => choose(box));
  group.addEventListener("pointerdown", (event) => drag(box, event));
  byId(`${kind}s`).append(row);
  boxes.push(box);
  draw(box);
  return box;
}

function fieldsOf(row) {
  const { gender, age_bin, removed } = row.elements;
  return { gender, age_bin, removed, side: [...row.querySelectorAll("[name=side]")] };
}

function readRow({ row, box }) {
  const { gender, age_bin, side, removed } = fieldsOf(row);
  const [x, y, w, h] = side.map((input, at) => (input.value === "" ? box[at] : Number(input.value)));
  const corner = [within(x, 0, scene.size[0] - 1), within(y, 0, scene.size[1] - 1)];
  return {
    box: resized([...corner, w, h], 0, 0),
    gender: gender?.value ?? "",
    age_bin: Number(age_bin?.value) || null,
    removed: removed.checked,
  };
}

function draw(box) {
  const { gender, age_bin, side, removed } = fieldsOf(box.row);
  const [x, y, w, h] = box.box;
  const pixel = 1 / (stage.getScreenCTM().a || 1);
  side.forEach((input, at) => (input.value = box.box[at]));
  removed.checked = box.removed;
  if (gender) [gender.value, age_bin.value] = [box.gender, box.age_bin ?? ""];
  const labels = [gender, age_bin].filter((one) => one?.value).map((one) => one.selectedOptions[0].text);
  const words = [box.name, ...(box.removed ? ["wrong"] : labels)].join(", ");
  place(box.rect, box.box);
  set(box.corner, { cx: x + w, cy: y + h, r: 7 * pixel });
  const baseline = box.kind === "face" ? Math.max(14 * pixel, y - 5 * pixel) : y + h - 6 * pixel;
  set(box.text, { x: x + 4 * pixel, y: baseline, "font-size": 13 * pixel });
  box.text.textContent = words;
  set(box.group, { "aria-label": `${words}: ${w} by ${h} at ${x}, ${y}` });
  box.group.classList.toggle("removed", box.removed);
}

function change(box, changes) {
  draw(Object.assign(box, changes));
  byId("spoken").textContent = box.group.getAttribute("aria-label");
  unsaved = true;
}

function choose(chosen) {
  for (const box of boxes) for (const one of [box.row, box.group]) one.classList.toggle("current", box === chosen);
}

function drag(box, start) {
  if ("locked" in form.dataset || start.button) return;
  const [from, by] = [box.box, start.target === box.corner ? resized : moved];
  const scale = stage.getScreenCTM().a;
  const follow = ({ clientX, clientY }) =>
    change(box, { box: by(from, (clientX - start.clientX) / scale, (clientY - start.clientY) / scale) });
  box.group.setPointerCapture(start.pointerId);
  box.group.addEventListener("pointermove", follow);
  box.group.addEventListener("lostpointercapture", () => box.group.removeEventListener("pointermove", follow), { once: true });
}

function addNew(kind) {
  const [width, height] = scene.size;
  const [w, h] = (kind === "face" ? [0.15, 0.2] : [0.4, 0.7]).map((share) => Math.ceil(share * Math.min(width, height)));
  add(kind, { box: moved([0, 0, w, h], (width - w) / 2, (height - h) / 2) }).group.focus();
  unsaved = true;
}

function edit(box, { key, shiftKey, altKey }) {
  if (key in ARROWS) {
    const step = altKey ? 1 : Math.ceil(Math.max(...scene.size) / 100);
    return { box: (shiftKey ? resized : moved)(box.box, ...ARROWS[key].map((way) => way * step)) };
  }
  if (altKey) return null;
  if (["x", "Delete", "Backspace"].includes(key)) return { removed: !box.removed };
  if (box.kind !== "face") return null;
  if (key in GENDER_KEYS) return { gender: GENDER_KEYS[key] };
  return /^[0-7]$/.test(key) ? { age_bin: Number(key) || null } : null;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || "locked" in form.dataset) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const box = boxes.find(({ group }) => group === event.target);
  const changes = box && edit(box, { key, shiftKey: event.shiftKey, altKey: event.altKey });
  const actions = { a: () => addNew("face"), p: () => addNew("person"), s: () => byId("skip").click(), Enter: () => form.requestSubmit() };
  if (changes) change(box, changes);
  // A key that is held down must not confirm images that nobody has seen.
  else if (key in actions && !event.altKey && !event.repeat) actions[key]();
  else return;
  event.preventDefault();
}

async function save(event) {
  event.preventDefault();
  if (saving) return;
  saving = true;
  const kept = (kind) => boxes.filter((box) => box.kind === kind && !box.removed);
  const body = JSON.stringify({
    after: scene.after,
    scanned: scene.scanned,
    faces: kept("face").map(({ face, box, gender, age_bin }) => ({ face, box, gender, age_bin })),
    persons: kept("person").map(({ box }) => box),
  });
  const headers = { "Content-Type": "application/json", "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  let problem = "It was not saved. Check that you are online and signed in, and save again.";
  try {
    const response = await fetch(location.pathname, { method: "POST", headers, body, redirect: "error" });
    if (response.ok) {
      unsaved = false;
      return location.assign(form.dataset.next);
    }
    problem = (await response.json()).error ?? problem;
  } catch {
    // The corrections stay on the page.
  }
  Object.assign(byId("problem"), { textContent: problem, hidden: false });
  saving = false;
}

if (form) {
  for (const original of scene.originals) place(shape("rect", stage, "original"), original);
  for (const one of scene.faces) add("face", one);
  for (const one of scene.persons) add("person", one);
  stage.addEventListener("keydown", onKey);
  form.addEventListener("submit", save);
  form.addEventListener("click", ({ target }) => target.dataset.add && addNew(target.dataset.add));
  addEventListener("resize", () => boxes.forEach(draw));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  const first = boxes[0]?.group ?? stage;
  // So marked, it takes no Enter that is left over from the last image (double-press.js).
  first.setAttribute("autofocus", "");
  first.focus({ preventScroll: true });
}
