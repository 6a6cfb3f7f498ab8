from dangzero_cli.main import main

main()
