import { z } from 'zod';
import { attempt } from '../diagnostics/error';
import type { Pack } from './pack-format';
import { COMMAND_CLASSES } from './types';

const FLAG = String.raw`(\*|[\w+-]+(\|[\w-]+)*(=\??|!)?)`;
const COMMAND = String.raw`[\w|-]+( [\w|-]+)*`;

const text = z.string().min(1);
const position = z.int().nonnegative();
const commandClass = z.enum(COMMAND_CLASSES);
const flags = z.string().regex(new RegExp(`^(${FLAG}( ${FLAG})*)?$`));
const traits = z.array(z.enum(['offline', 'anonymous', 'accounts', 'login']));
const expression = text.refine((source) => attempt(() => new RegExp(source)), 'is no regular expression');

const syntax = z
  .strictObject({
    placement: z.enum(['own', 'inherited', 'cobra']),
    flagPrefixes: z.boolean(),
    commandPrefixes: z.boolean(),
    ignoreCommandCase: z.boolean(),
    negation: z.boolean(),
    switchValues: z.enum(['joined', 'separate']),
    operandEndsFlags: z.boolean(),
    endOfFlags: z.array(text),
    helpFlags: z.array(text),
  })
  .partial();

const condition = z
  .strictObject({
    flag: text,
    value: expression,
    test: z.literal('jq-reads-environment'),
    operand: expression,
    maxOperands: position,
    noFlags: z.boolean(),
  })
  .partial();

const rules = z.array(condition.extend({ class: commandClass, why: text }));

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

const command = z.union([
  z.string().regex(new RegExp(`^(${COMMAND_CLASSES.join('|')})( ${FLAG})*$`)),
  z.strictObject({ class: commandClass, flags, why: text, traits, secretFlag: text, rules, target, syntax }).partial(),
]);

const httpRules = z.array(
  z.strictObject({
    match: z.array(text).min(1),
    fields: z.array(text).optional(),
    harmless: z.array(z.union([text, z.boolean()])).optional(),
    class: commandClass.exclude(['local']),
    why: text,
  }),
);

/** The shape of a pack's file. The packs that ship are checked by a test, so zod stays off the shim's path. */
export const packSchema: z.ZodType<Pack> = z.strictObject({
  tool: text,
  calls: z.array(text),
  syntax,
  flags,
  rules: rules.optional(),
  traits: z.partialRecord(commandClass, traits).optional(),
  target: target.optional(),
  aliases: z.record(text, text).optional(),
  aliasable: text.optional(),
  commands: z.record(z.string().regex(new RegExp(`^${COMMAND}(, ${COMMAND})*$`)), command),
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
