// Asks quietly and moves on only when there is news, so a screen reader is not interrupted.
const address = document.querySelector("main").dataset.person;

async function check() {
  try {
    const response = await fetch(address);
    if (response.ok && !(await response.text()).includes('data-page="wait"')) {
      location.reload();
      return;
    }
  } catch {
    // Offline for now.
  }
  setTimeout(check, 3000 + Math.random() * 2000);
}

setTimeout(check, 2000);
