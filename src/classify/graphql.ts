import type { DocumentNode, FieldNode, OperationDefinitionNode, SelectionSetNode, ValueNode } from 'graphql';
import { attempt } from '../diagnostics/error';
import { stricter } from './classes';
import {
  appliesTo,
  certainText,
  isObject,
  type Parameters,
  parametersOf,
  parseJson,
  valuesOf,
} from './http-parameters';
import { globExpression } from './http-routes';
import type { HttpData } from './pack-format';
import type { HttpClassification, HttpFacts } from './types';

const QUERY: HttpClassification = { class: 'read', why: 'sends a GraphQL query' };
const UNREADABLE: HttpClassification = { class: 'unknown', why: 'its GraphQL request cannot be read' };
const MAX_TOKENS = 50_000;

export async function classifyGraphql(http: HttpData, facts: HttpFacts, posted: boolean): Promise<HttpClassification> {
  const requests = parametersOf(posted ? facts : { body: '', ...facts });
  if (!requests) return UNREADABLE;
  let verdict = QUERY;
  for (const parameters of requests) {
    const documents = valuesOf(parameters, 'query');
    if (posted && documents.length === 0) verdict = stricter(verdict, UNREADABLE);
    for (const document of documents) verdict = stricter(verdict, await classifyDocument(http, document, parameters));
  }
  return verdict;
}

async function classifyDocument(http: HttpData, text: unknown, parameters: Parameters): Promise<HttpClassification> {
  if (typeof text !== 'string') return UNREADABLE;
  // GraphQL has no other way to spell the keyword, so most requests never load the parser.
  if (!text.includes('mutation')) return QUERY;
  const { parse } = await import('./graphql-parser');
  const verdict = attempt(() => {
    const document = parse(text, { noLocation: true, maxTokens: MAX_TOKENS });
    return chosenOperations(document, certainText(parameters, 'operationName'))
      .filter(({ operation }) => String(operation) === 'mutation')
      .flatMap((operation) => {
        const variables = variablesOf(operation, parameters);
        return rootFields(document, operation.selectionSet, new Set()).map((field) =>
          classifyMutation(http, field, variables),
        );
      })
      .reduce(stricter, QUERY);
  });
  return verdict ?? UNREADABLE;
}

/** All of them, unless the request names one beyond doubt. */
function chosenOperations(document: DocumentNode, chosen: string | undefined): OperationDefinitionNode[] {
  const operations = document.definitions.filter((definition) => 'operation' in definition);
  const named = operations.filter(({ name }) => name !== undefined && name.value === chosen);
  return named.length > 0 ? named : operations;
}

function rootFields(document: DocumentNode, set: SelectionSetNode, seen: Set<string>): FieldNode[] {
  return set.selections.flatMap((selection) => {
    if (selection.kind === 'Field') return [selection];
    if (selection.kind === 'InlineFragment') return rootFields(document, selection.selectionSet, seen);
    const name = selection.name.value;
    if (seen.has(name)) return [];
    seen.add(name);
    const fragments = document.definitions
      .filter((each) => each.kind === 'FragmentDefinition')
      .filter((each) => each.name.value === name);
    if (fragments.length === 0) throw new SyntaxError(`no fragment ${name}`);
    return fragments.flatMap((fragment) => rootFields(document, fragment.selectionSet, seen));
  });
}

/** Every value that each variable might have: those that were sent, and its default. */
function variablesOf(operation: OperationDefinitionNode, parameters: Parameters): Parameters {
  const sent = valuesOf(parameters, 'variables').flatMap((value) => {
    const variables = typeof value === 'string' ? parseJson(value || '{}') : value;
    if (variables !== null && !isObject(variables)) throw new SyntaxError('variables are no object');
    return Object.entries(variables ?? {});
  });
  const defaults = (operation.variableDefinitions ?? []).flatMap(({ variable, defaultValue }): Parameters =>
    defaultValue ? [[variable.name.value, plainValue(defaultValue, [])]] : [],
  );
  return [...sent, ...defaults];
}

function classifyMutation(http: HttpData, field: FieldNode, variables: Parameters): HttpClassification {
  const name = field.name.value;
  const rules = http.mutations.filter(({ match }) => match.some((glob) => globExpression(glob).test(name)));
  const input = (): Parameters =>
    (field.arguments ?? []).flatMap((each) => leaves(each.name.value, plainValue(each.value, variables)));
  const rule = rules.find((each) => !each.fields || appliesTo(each, input()));
  return { class: rule?.class ?? 'write', why: `${rule?.why ?? 'changes remote state'} (${name})` };
}

function plainValue(node: ValueNode, variables: Parameters): unknown {
  if ('values' in node) return node.values.map((value) => plainValue(value, variables));
  if ('fields' in node) return node.fields.map(({ name, value }) => ({ [name.value]: plainValue(value, variables) }));
  if ('name' in node) return valuesOf(variables, node.name.value);
  return 'value' in node ? node.value : null;
}

/** Each scalar within a value, under the nearest name. */
function leaves(name: string, value: unknown): Parameters {
  if (Array.isArray(value)) return value.flatMap((item) => leaves(name, item));
  return isObject(value) ? Object.entries(value).flatMap(([key, item]) => leaves(key, item)) : [[name, value]];
}
