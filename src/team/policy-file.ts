import { parse } from 'yaml';
import { z } from 'zod';
import { COMMAND_CLASSES } from '../classify/types';
import { CwError } from '../diagnostics/error';
import { LAUNCHER_KINDS, type RuleTerms } from '../policy/types';

export const POLICY_FILE = 'cmdwarden.yaml';
const MAX_RULES = 1000;

export interface PolicyFile {
  version: number;
  /** Public keys, without their comments. */
  signers: string[];
  rules: (RuleTerms & { name: string })[];
}

const text = z.string('write one value, and a rule for each').trim().min(1, 'give it a value, or leave it out');
const lowerText = text.toLowerCase();
const choice = <T extends string>(values: readonly T[], problem?: string) => lowerText.pipe(z.enum(values, problem));
const listOf = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().split(/[\s,]+/) : value), z.array(item).min(1));
const flags = listOf(text.transform((name) => name.replace(/^--/, '')));

const RULE = z.strictObject({
  name: z.string('each rule needs one').regex(/^[\w.-]{1,64}$/, 'use up to 64 letters, digits, dots and dashes'),
  effect: z.string('write ask or deny').pipe(choice(['ask', 'deny'], 'a team can only tighten, so write ask or deny')),
  launcher: text.optional(),
  kind: choice(LAUNCHER_KINDS).optional(),
  tool: lowerText.optional(),
  command: listOf(text.regex(/^[^-]/, 'name a flag under `flags`')).optional(),
  flags: flags.optional(),
  withoutFlags: flags.optional(),
  classes: listOf(choice(COMMAND_CLASSES)).optional(),
  host: lowerText.optional(),
  repo: lowerText.optional(),
  branch: text.optional(),
  profile: text.optional(),
  context: text.optional(),
  path: text.optional(),
  secret: listOf(text)
    .transform((names) => names.join())
    .optional(),
});

const PUBLIC_KEY = /^(?:ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/]+=*(?=\s|$)/;

const FILE = z.strictObject({
  version: z
    .string('write a whole number')
    .regex(/^[1-9]\d{0,14}$/, 'write a whole number from 1')
    .transform(Number),
  signers: z
    .array(text.regex(PUBLIC_KEY, 'write the line of an SSH .pub file').transform((key) => PUBLIC_KEY.exec(key)![0]))
    .min(1),
  rules: z.preprocess((rules) => rules || [], z.array(RULE).max(MAX_RULES)),
});

export function badTeamPolicy(problem: string, fix?: string): CwError {
  return new CwError('CW_TEAM_POLICY', problem, fix);
}

export function parsePolicyFile(content: string): PolicyFile {
  let data: unknown;
  try {
    // Every value is text, so that an account's number or the branch 1.10 keeps its digits.
    data = parse(content, { schema: 'failsafe', merge: true, logLevel: 'error' });
  } catch (error) {
    throw badTeamPolicy(`${POLICY_FILE} is not YAML: ${(error as Error).message.split(':\n')[0]}`);
  }
  const { data: file, error } = FILE.safeParse(data);
  if (file) return file;
  const { path, message } = error.issues[0]!;
  throw badTeamPolicy(`in ${POLICY_FILE}, ${z.core.toDotPath(path) || 'the top level'}: ${message}`);
}
