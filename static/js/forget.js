// After a withdrawal, the unsent answers in this browser go too.
import { forget } from "./store.js";

forget(`${document.querySelector("main").dataset.person}draft`);
