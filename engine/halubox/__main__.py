from halubox.cli import main

main()
