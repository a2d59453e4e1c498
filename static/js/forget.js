// After a withdrawal, what this person's pages kept in the browser goes too: unsent answers, drafts
// and settings. Other people's unsent answers, under their own addresses, stay.
import { forgetAll } from "./store.js";

const { person, visits } = document.querySelector("main").dataset;

forgetAll((key) => key.startsWith(person) || key.startsWith(visits) || !key.startsWith("/"));
