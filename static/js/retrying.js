// Requests that are safe to repeat, sent until the server takes them.

const LONGEST_PAUSE_MS = 4000;

// `attempt` returns the outcome, or nothing if there is none yet. `delayed` is told of each failure.
export async function keepTrying(attempt, delayed) {
  for (let pause = 250; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const outcome = await attempt().catch(() => null);
    if (outcome) return outcome;
    delayed();
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
