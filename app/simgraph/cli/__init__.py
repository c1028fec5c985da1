"""The `simadmin` command. Each command imports its use case when it runs, so that `--help` is quick."""
