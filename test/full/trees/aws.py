"""Prints each command of the installed aws as JSON: its words and its output's members."""
import json

from awscli.clidriver import create_clidriver


def members(shape, seen, prefix=''):
    """Paths of the strings in an output. `!` marks one that the model calls sensitive."""
    if shape is None or shape.name in seen or prefix.count('.') > 4:
        return []
    if shape.type_name == 'structure':
        inner = seen | {shape.name}
        return [path for name, member in shape.members.items() for path in members(member, inner, f'{prefix}.{name}')]
    if shape.type_name in ('list', 'map'):
        return members(shape.member if shape.type_name == 'list' else shape.value, seen, prefix)
    return [prefix + ('!' if shape.metadata.get('sensitive') else '')] if shape.type_name in ('string', 'blob') else []


def walk(command, path):
    children = getattr(command, 'subcommand_table', {})
    if not children:
        model = getattr(command, '_operation_model', None)
        print(json.dumps({'path': path, 'output': members(model.output_shape, set()) if model else []}))
    for name, child in children.items():
        if name != 'help':
            walk(child, [*path, name])


for name, command in create_clidriver().subcommand_table.items():
    if name != 'help':
        walk(command, [name])
