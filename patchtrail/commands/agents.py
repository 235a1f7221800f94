"""The `mcp` command."""

from importlib.util import find_spec

import click

from indexer.folder import DataFolder


@click.command()
@click.pass_obj
def mcp(folder: DataFolder) -> None:
    """Answer a coding agent over standard input and output, by the Model Context Protocol.

    It offers search, show, history, changes and check, and changes none of your files.
    """
    if find_spec("mcp") is None:
        raise click.ClickException("This needs the MCP SDK. Install the extra `patchtrail[mcp]`.")
    from patchtrail.mcp_server import create_server
    from patchtrail.opening import open_index

    open_index(folder, quiet=True)
    create_server(folder).run()
