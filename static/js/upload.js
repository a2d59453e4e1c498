// Sends the form in the background, which shows progress and keeps the chosen files after an error.
const form = document.getElementById("upload");
const problem = document.getElementById("problem");
const sent = document.getElementById("sent");
const button = form.querySelector("button");

const TOO_LARGE = "That is more than this server takes at once. Upload it in smaller zips.";
const LOST = "The upload did not arrive. Check the connection, or try it in smaller zips.";

function showError(message) {
  problem.textContent = message;
  problem.hidden = button.disabled = false;
  sent.hidden = true;
  button.classList.remove("working");
  problem.scrollIntoView({ block: "nearest" });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.elements.files.files.length > form.dataset.maxFiles) {
    return showError(`That is more than ${form.dataset.maxFiles} files. Put them in a zip.`);
  }
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => (sent.value = loaded / total);
  request.onerror = () => showError(LOST);
  request.onload = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    const reason = request.response?.getElementById("problem")?.textContent;
    showError(reason || (request.status === 413 ? TOO_LARGE : LOST));
  };
  problem.hidden = button.disabled = true;
  sent.hidden = false;
  button.classList.add("working");
  request.send(new FormData(form));
});
