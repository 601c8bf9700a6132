from daemon.interfaces.cli import main

main()
