from singerlake_export.cli import main

main()
