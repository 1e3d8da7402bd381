import { getOperationAST, Kind, parse, type SelectionSetNode, valueFromASTUntyped } from 'graphql';

/** A field is a value, or a function of its arguments. */
export type GraphNode = Record<string, unknown>;

export function connection(nodes: GraphNode[]): GraphNode {
  return { totalCount: nodes.length, nodes, pageInfo: { hasNextPage: false } };
}

/**
 * Answers a query from plain objects. It has no schema because each release of gh asks for other fields:
 * a field that an object lacks is null, except at the root, where it is an error.
 */
export function answerQuery(body: string, root: GraphNode): unknown {
  try {
    const { query, variables, operationName } = JSON.parse(body);
    const document = parse(query);
    const fragments = document.definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION);

    const select = (value: unknown, selections: SelectionSetNode | undefined): unknown => {
      if (value === undefined || value === null || !selections) return value ?? null;
      if (Array.isArray(value)) return value.map((item) => select(item, selections));
      const node = value as GraphNode;
      const result: GraphNode = {};
      for (const selection of selections.selections) {
        if (selection.kind !== Kind.FIELD) {
          const fragment =
            selection.kind === Kind.INLINE_FRAGMENT
              ? selection
              : fragments.find(({ name }) => name.value === selection.name.value);
          const type = fragment?.typeCondition?.name.value;
          if (!type || !node.__typename || node.__typename === type) {
            Object.assign(result, select(node, fragment?.selectionSet));
          }
          continue;
        }
        const name = selection.name.value;
        if (node === root && !(name in root)) throw new Error(`Field '${name}' doesn't exist on this server`);
        const field = node[name];
        const args = Object.fromEntries(
          (selection.arguments ?? []).map((arg) => [arg.name.value, valueFromASTUntyped(arg.value, variables)]),
        );
        result[selection.alias?.value ?? name] = select(
          typeof field === 'function' ? field(args) : field,
          selection.selectionSet,
        );
      }
      return result;
    };

    const operation = getOperationAST(document, operationName);
    if (!operation) throw new Error('The document names no single operation');
    return { data: select(root, operation.selectionSet) };
  } catch (error) {
    return { errors: [{ message: (error as Error).message }] };
  }
}
