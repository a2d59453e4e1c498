from facetally.cli import main

main()
