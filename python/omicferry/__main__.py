from omicferry.cli import main

main()
