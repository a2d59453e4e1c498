// A number box drops a comma without a word, so that 2,50 becomes 250. One that meets a comma
// becomes a text box, which keeps it for the form or the server to judge.

function keepText(box) {
  Object.assign(box, { type: "text", inputMode: "decimal", pattern: "[^,]*", title: "Use a point for decimals, and no commas." });
  box.setSelectionRange(box.value.length, box.value.length);
}

addEventListener("beforeinput", (event) => {
  const { target: box, data } = event;
  if (box.type !== "number" || !data?.includes(",")) return;
  event.preventDefault();
  keepText(box);
  // A number box does not tell its selection, and what is pasted is a complete value.
  box.value = data.length > 1 ? data : box.value + data;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}, true);

for (const box of document.querySelectorAll('[type="number"][value*=","]')) {
  keepText(box);
  box.value = box.defaultValue;
}
