"""The `cubist` command: a file for each subcommand, parsing and printing only."""
