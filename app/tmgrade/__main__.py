from tmgrade.cli import main

main()
