from singerlake_backfill.cli import main

main()
