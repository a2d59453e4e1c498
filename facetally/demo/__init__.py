"""The demo: an installation of its own, filled by simulated people. See docs/demo.md."""
