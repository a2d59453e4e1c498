#!/usr/bin/env python
"""The same as the `facetally` command."""

from facetally.cli import main

if __name__ == "__main__":
    main()
