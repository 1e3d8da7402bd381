import { parse as parseJson, type ParseError, printParseErrorCode } from 'jsonc-parser/lib/esm/main.js';
import type { z } from 'zod';
import { classify } from '../classify/classify';
import { commandTree } from '../classify/command-tree';
import type { Pack } from '../classify/pack-format';
import { userPackSchema } from '../classify/pack-schema';
import { isBuiltIn } from '../classify/packs';
import { splitWords } from '../classify/split-words';
import type { CommandClass } from '../classify/types';
import { CwError } from '../diagnostics/error';
import { positionsIn } from '../env/text-file';

export const MAX_PACK_BYTES = 512 * 1024;
const MAX_SHOWN = 5;
const OWN_PROGRAM = /^(cw|cw-runner|.*cmdwarden.*)$/i;
/** A run's loader, route and search path are not a pack's to set. */
const RESERVED_VARIABLE = /^(PATH|HOME|(LD|DYLD|CW|NODE)_.*|.*_PROXY)$/i;

type Fault = [field: readonly PropertyKey[], problem: string];

export interface ExampleResult {
  command: string;
  expected: CommandClass;
  found: CommandClass;
  why: string;
}

/** A user's pack from the text of its file. Comments are allowed. Throws CW_CONFIG, naming the file and the fields. */
export function checkedPack(file: string, text: string): Pack {
  if (text.length > MAX_PACK_BYTES) throw tooLarge(file);
  const errors: ParseError[] = [];
  const json: unknown = parseJson(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const { line } = positionsIn(text)(errors[0].offset);
    const problem = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new CwError('CW_CONFIG', `${file} is not JSON: ${problem} in line ${line}`);
  }
  const { data, error } = userPackSchema.safeParse(json);
  const faults = data ? faultsOfMeaning(data) : error.issues.flatMap((issue) => faultsOf(issue, []));
  if (data && faults.length === 0) return data;
  const shown = faults.slice(0, MAX_SHOWN).map(([field, problem]) => `${fieldName(field)}: ${problem}`);
  const more = faults.length > MAX_SHOWN ? `; and ${faults.length - MAX_SHOWN} more` : '';
  throw new CwError(
    'CW_CONFIG',
    `${file}: ${shown.join('; ')}${more}`,
    'Correct that file. docs/packs.md describes each field.',
  );
}

export function tooLarge(file: string): CwError {
  return new CwError(
    'CW_LIMIT',
    `${file} is larger than ${MAX_PACK_BYTES / 1024} KiB`,
    'Class commands with `verbs` instead.',
  );
}

export function runExamples(pack: Pack): Promise<ExampleResult[]> {
  return Promise.all(
    Object.entries(pack.examples ?? {}).map(async ([command, expected]) => {
      const { class: found, why } = await classify(pack, wordsOf(command) ?? []);
      return { command, expected, found, why };
    }),
  );
}

const wordsOf = (command: string): string[] | undefined => splitWords(command, { comments: false });

function faultsOf(issue: z.core.$ZodIssue, above: PropertyKey[]): Fault[] {
  const field = [...above, ...issue.path];
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => [[...field, key], 'is not a field here']);
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => faultsOf(inner, field));
  // Of the forms that a field may have, the one of the right type says what is wrong.
  const isOtherType = ([first]: z.core.$ZodIssue[]): boolean =>
    first?.code === 'invalid_type' && first.path.length === 0;
  const form = issue.code === 'invalid_union' ? issue.errors.find((each) => !isOtherType(each)) : undefined;
  if (form) return form.flatMap((inner) => faultsOf(inner, field));
  return [[field, issue.message.replace(/^Invalid \w+: /, '').replace(/.*received undefined$/, 'is missing')]];
}

function faultsOfMeaning(pack: Pack): Fault[] {
  const faults: Fault[] = [];
  if (isBuiltIn(pack.tool.toLowerCase()))
    faults.push([['tool'], `${pack.tool} has a built-in pack, which only \`cw policy\` can adjust`]);
  if (OWN_PROGRAM.test(pack.tool)) faults.push([['tool'], "is one of CmdWarden's own programs"]);
  for (const [index, tool] of pack.calls.entries()) {
    if (isBuiltIn(tool)) faults.push([['calls', index], `commands of ${tool} are decided by its own pack`]);
  }
  for (const [index, name] of (pack.credential?.env ?? []).entries()) {
    if (RESERVED_VARIABLE.test(name)) faults.push([['credential', 'env', index], `${name} cannot hold a token`]);
  }
  for (const command of Object.keys(pack.examples ?? {})) {
    if (!wordsOf(command)) faults.push([['examples', command], 'has a quote that is not closed']);
  }
  const seen = new Set<string>();
  for (const key of Object.keys(pack.commands)) {
    for (const name of key.split(', ').map((each) => each.replace(/\|\S+/g, ''))) {
      if (seen.has(name)) faults.push([['commands', key], `lists "${name}" a second time`]);
      seen.add(name);
    }
  }
  return [...faults, ...undeclaredFlags(pack)];
}

/** A rule about a flag that is not listed would never hold, and the command would come out too lax. */
export function undeclaredFlags(pack: Pack): Fault[] {
  const root = commandTree(pack);
  const namesOf = (commands: (typeof root)[]): string[] =>
    commands.flatMap(({ flags }) => [...flags.spellings.values()].map(({ name }) => name));
  const owners = [
    { field: [], rules: pack.rules, names: namesOf(root.family) },
    ...(pack.verbs ?? []).map(({ rules, flags = '' }, index) => ({
      field: ['verbs', index],
      rules,
      names: [...namesOf([root]), ...flags.split(' ').map((spec) => spec.replace(/[|=!].*/, ''))],
    })),
    ...root.family.map((command) => ({
      field: command.parent ? ['commands', command.path.join(' ')] : ['main'],
      rules: command.data.rules,
      names: namesOf(command.data.class ? [command] : command.family),
    })),
  ];
  return owners.flatMap(({ field, rules = [], names }) =>
    rules.flatMap((rule, index) =>
      [rule, ...(rule.and ?? []), ...(rule.unless ?? [])]
        .flatMap(({ flag }) => flag?.split(' ') ?? [])
        .filter((name) => !names.includes(name))
        .map((name): Fault => [
          [...field, 'rules', index, 'flag'],
          `"${name}" is not the first name of one of its flags`,
        ]),
    ),
  );
}

function fieldName(field: readonly PropertyKey[]): string {
  const parts = field.map((key) =>
    typeof key === 'string' && /^[\w$]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return parts.join('').replace(/^\./, '') || 'the whole file';
}
