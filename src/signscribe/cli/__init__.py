"""The `signscribe` command."""

import io
import sys

import typer
from transformers.utils import logging

from signscribe.cli import data, demo, models, reports, translating
from signscribe.errors import SignscribeError

app = typer.Typer(
    help="Sign language to text.", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
app.command()(demo.demo)
app.command()(data.prepare)
app.add_typer(data.extract, name="extract")
app.command()(models.train)
app.command()(models.evaluate)
# Names of clips often begin with a hyphen.
app.command(context_settings={"ignore_unknown_options": True})(translating.translate)
app.command(context_settings={"ignore_unknown_options": True})(reports.inspect)
app.command()(reports.score)
app.command()(models.ensemble)
app.command()(models.compress)
app.command()(models.publish)
app.command()(translating.serve)


def main(arguments: list[str] | None = None) -> None:
    logging.disable_progress_bar()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would have no Korean
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="signscribe")
    except (SignscribeError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
