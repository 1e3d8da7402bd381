import { z } from 'zod';
import { attempt } from '../diagnostics/error';
import type { Pack } from './pack-format';
import { COMMAND_CLASSES } from './types';

const FLAG = String.raw`(\*|\w[\w.+-]*(\|[\w.-]+)*(=\??|!)?)`;
const COMMAND = String.raw`[\w|-]+( [\w|-]+)*`;

const text = z.string().min(1);
const position = z.int().nonnegative();
const commandClass = z.enum(COMMAND_CLASSES);
const flags = z
  .string()
  .regex(
    new RegExp(`^(${FLAG}( ${FLAG})*)?$`),
    'must list flags without dashes, with one space between, as in "force|f repo|R="',
  );
const traits = z.array(z.enum(['offline', 'anonymous', 'accounts', 'login']));
const expression = text.refine((source) => attempt(() => new RegExp(source)), 'is no regular expression');

const syntax = z
  .strictObject({
    placement: z.enum(['own', 'inherited', 'cobra', 'argparse']),
    flagPrefixes: z.boolean(),
    commandPrefixes: z.boolean(),
    ignoreCommandCase: z.boolean(),
    camelCase: z.boolean(),
    verbDepth: position.max(10),
    negation: z.boolean(),
    switchValues: z.enum(['joined', 'separate']),
    operandEndsFlags: z.union([z.boolean(), position]),
    endOfFlags: z.array(text),
    helpFlags: z.array(text),
    helpWord: text,
  })
  .partial();

const condition = z
  .strictObject({
    flag: text,
    value: expression,
    lastValue: expression,
    test: z.literal('jq-reads-environment'),
    operand: expression,
    at: position,
    argument: expression,
    maxOperands: position,
    noFlags: z.boolean(),
  })
  .partial();

const rules = z.array(
  condition.extend({
    and: z.array(condition).optional(),
    unless: z.array(condition).optional(),
    class: commandClass,
    why: text,
    traits: traits.optional(),
    secretOperands: z.boolean().optional(),
  }),
);

const target = z
  .strictObject({
    repo: z.enum(['selected', 'folder', 'none']),
    operand: position,
    flag: text,
    urls: z.boolean(),
    refs: text,
    refsDefault: z.literal('current'),
    refsFlag: text,
    unless: z.array(condition),
  })
  .partial();

const commandData = z
  .strictObject({ class: commandClass, flags, why: text, traits, secretFlag: text, rules, target, syntax })
  .partial();

const command = z.union([
  z
    .string()
    .regex(
      new RegExp(`^(${COMMAND_CLASSES.join('|')})( ${FLAG})*$`),
      `must be a class (${COMMAND_CLASSES.join(', ')}), then flags without dashes`,
    ),
  commandData,
]);

const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'is no name of an environment variable');
const place = z.strictObject({ flag: text, env: z.array(variable), default: text }).partial();
const host = z
  .string()
  .regex(/^[a-z\d]([a-z\d.-]*[a-z\d])?(:\d{1,5})?$/, 'is no host name in lower case, such as gitlab.com');

const credential = z.strictObject({
  env: z.array(variable).min(1),
  hosts: z.array(host).min(1),
  headers: z
    .array(z.string().regex(/^[\w-]+$/, 'is no name of a header'))
    .min(1)
    .optional(),
  graphqlPaths: z.array(z.string().regex(/^\//, 'must start with /')).optional(),
  stock: z
    .strictObject({
      files: z.array(z.string().regex(/^(~|\$\w+)?\//, 'must start with /, ~/ or $VARIABLE/')).min(1),
      key: z.array(text).min(1),
    })
    .optional(),
  route: z.enum(['proxy', 'none']),
});

const httpRules = z.array(
  z.strictObject({
    match: z.array(text).min(1),
    fields: z.array(text).optional(),
    harmless: z.array(z.union([text, z.boolean()])).optional(),
    class: commandClass.exclude(['local']),
    why: text,
  }),
);

const fields = z.strictObject({
  $schema: text.optional(),
  version: z.literal(1).optional(),
  tool: z.string().regex(/^[a-z\d][\w-]{0,63}$/, 'is no name of a program'),
  calls: z.array(text).default([]),
  syntax,
  flags,
  rules: rules.optional(),
  traits: z.partialRecord(commandClass, traits).optional(),
  target: target.optional(),
  aliases: z.record(text, text).optional(),
  aliasable: text.optional(),
  commands: z.record(
    z.string().regex(new RegExp(`^${COMMAND}(, ${COMMAND})*$`), 'must list commands as in "issue list|ls, issue view"'),
    command,
  ),
  main: commandData.optional(),
  verbs: z.array(commandData.extend({ words: expression, class: commandClass })).optional(),
  nopt: z.strictObject({ shorthands: z.record(text, text), optionalValues: z.record(text, expression) }).optional(),
  secretFlags: expression.optional(),
  places: z.strictObject({ host: place, profile: place, context: place }).partial().optional(),
  credential: credential.optional(),
  examples: z.record(z.string(), commandClass).optional(),
  http: z
    .strictObject({
      prefixes: z.array(text),
      graphqlPaths: z.array(text),
      repositoryPaths: z.array(text),
      routes: httpRules,
      mutations: httpRules,
      refs: z.record(text, text),
    })
    .optional(),
});

/** The shape of a pack's file. The packs that ship are checked by a test, so zod stays off the shim's path. */
export const packSchema: z.ZodType<Pack> = fields;

/** Without the fields that only a built-in tool's own code reads. */
export const userPackSchema = fields
  .omit({ aliases: true, aliasable: true, http: true, nopt: true, target: true })
  .extend({ version: z.literal(1) });

/** The text of shims/pack.schema.json. */
export function packJsonSchema(): object {
  return { ...z.toJSONSchema(userPackSchema, { io: 'input', reused: 'ref' }), title: 'A CmdWarden pack' };
}
