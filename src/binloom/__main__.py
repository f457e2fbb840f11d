from binloom.cli import main

main()
