from posesearch.cli import main

main()
