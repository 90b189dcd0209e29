"""The `zasql` command. Each command imports what it needs when it runs, so `--help` is quick."""

import click


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="zasql")
def main() -> None:
    """Answers questions about a SQL database.

    DATABASE is a file path, a SQLAlchemy URL, or `demo`.
    """
