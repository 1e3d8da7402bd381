import { parse } from 'yaml';
import { z } from 'zod';
import { COMMAND_CLASSES, PLACE_FIELDS, type PlaceField } from '../classify/types';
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

const text = z.string().trim().min(1);
const wordsOf = (value: unknown): unknown => (typeof value === 'string' ? value.trim().split(/[\s,]+/) : value);
const words = z.preprocess(wordsOf, z.array(text).min(1));
const flags = words.transform((names) => names.map((name) => name.replace(/^--/, '')));
const places = Object.fromEntries(PLACE_FIELDS.map((field) => [field, text.optional()]));

const RULE = z.strictObject({
  name: text.regex(/^[\w.-]{1,64}$/, 'use up to 64 letters, digits, dots and dashes'),
  effect: z.enum(['ask', 'deny'], 'a team can only tighten, so write ask or deny'),
  launcher: text.optional(),
  kind: z.enum(LAUNCHER_KINDS).optional(),
  tool: text.optional(),
  command: words.optional(),
  flags: flags.optional(),
  withoutFlags: flags.optional(),
  classes: z.preprocess(wordsOf, z.array(z.enum(COMMAND_CLASSES)).min(1)).optional(),
  ...(places as Record<PlaceField, z.ZodOptional<typeof text>>),
  host: text.toLowerCase().optional(),
  repo: text.toLowerCase().optional(),
  branch: text.optional(),
  secret: text.optional(),
});

const PUBLIC_KEY = /^(?:ssh|ecdsa|sk)-\S+ [A-Za-z0-9+/]+=*(?=\s|$)/;

const FILE = z.strictObject({
  version: z.int().positive(),
  signers: z
    .array(text.regex(PUBLIC_KEY, 'write the line of an SSH .pub file').transform((key) => PUBLIC_KEY.exec(key)![0]))
    .min(1),
  rules: z.array(RULE).max(MAX_RULES).default([]),
});

export function badTeamPolicy(problem: string): CwError {
  return new CwError('CW_TEAM_POLICY', problem);
}

export function parsePolicyFile(content: string): PolicyFile {
  let data: unknown;
  try {
    data = parse(content);
  } catch (error) {
    throw badTeamPolicy(`${POLICY_FILE} is not YAML: ${(error as Error).message.split(':\n')[0]}`);
  }
  const { data: file, error } = FILE.safeParse(data);
  if (file) return file;
  const { path, message } = error.issues[0]!;
  throw badTeamPolicy(`in ${POLICY_FILE}, ${z.core.toDotPath(path) || 'the top level'}: ${message}`);
}
