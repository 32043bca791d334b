"""The subcommands of `trainlets`, and what they share."""
