from stationcheck.cli import main

main()
