from signscribe.cli import main

main()
