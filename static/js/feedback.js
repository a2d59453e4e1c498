// Enter continues from the feedback on a practice face.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.repeat || event.target !== document.body) return;
  document.getElementById("onward").click();
});
