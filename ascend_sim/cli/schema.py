"""`ascend-sim schema`."""

import json

import click


@click.command()
@click.argument("kind", type=click.Choice(["scenario", "chip", "claim"], case_sensitive=False))
def command(kind: str) -> None:
    """Print the JSON Schema of a kind of file, for editors."""
    from ascend_sim.studies.schemas import json_schema

    click.echo(json.dumps(json_schema(kind), indent=2))
