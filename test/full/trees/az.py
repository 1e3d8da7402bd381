"""Prints each command of the installed az as JSON."""
import json

from azure.cli.core import get_default_cli

cli = get_default_cli()
cli.invocation = cli.invocation_cls(cli_ctx=cli, commands_loader_cls=cli.commands_loader_cls,
                                    parser_cls=cli.parser_cls, help_cls=cli.help_cls)
for name in cli.invocation.commands_loader.load_command_table(None):
    print(json.dumps({'path': name.split()}))
