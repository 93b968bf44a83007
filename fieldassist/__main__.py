from fieldassist.cli.main import main

main()
