import { PLAIN_WHY, stricter, type Verdict } from './classes';
import { applies } from './conditions';
import type { ClassRule, Pack } from './pack-format';
import { parse, type Parsed } from './parse';
import { classifyApiCall, isApiCall } from './tools/gh-api';
import type { Classification, Trait } from './types';

/** The class of a command line under default config. It reads nothing but its arguments. */
export function classify(pack: Pack, args: string[]): Promise<Classification> {
  return classifyParsed(pack, parse(pack, args));
}

/** `floor` is what the caller learned elsewhere, such as from config. It can only make the class stricter. */
export async function classifyParsed(pack: Pack, parsed: Parsed, floor?: Verdict): Promise<Classification> {
  const { command, unknownWord, problem } = parsed;
  const rule = command.rules.find((each) => applies(each, parsed));
  const finish = (verdict: Verdict, traits: Trait[] = []): Classification => ({
    class: verdict.class,
    why: verdict.why,
    command: unknownWord === undefined ? [...command.path] : [...command.path, unknownWord],
    flags: [...new Set([...parsed.flags.keys(), ...parsed.unlistedFlags])].filter((name) => name.length > 1),
    traits: [...new Set([...traits, ...(pack.traits?.[verdict.class] ?? [])])],
    secrets: secretsOf(pack, parsed, rule),
  });
  if (unknownWord !== undefined) return finish({ class: 'unknown', why: `is not a command of ${pack.tool} itself` });
  if (problem) return finish({ class: 'unknown', why: problem });
  if (!command.data.class && !parsed.exits && parsed.operands.length > 0)
    return finish({ class: 'unknown', why: 'names no command' });
  const plain = command.data.class;
  if (parsed.exits || !plain) return finish({ class: 'local', why: 'only prints help or a version' }, ['offline']);

  const unruled: Verdict = { class: plain, why: command.data.why ?? PLAIN_WHY[plain] };
  const isGuess = rule?.flag?.split(' ').some((name) => parsed.guessedFlags.includes(name));
  const ruled = rule && isGuess ? stricter<Verdict>(rule, unruled) : (rule ?? unruled);
  const own = isApiCall(pack, parsed) ? await classifyApiCall(pack, parsed) : ruled;
  const raised = (pack.rules ?? []).filter((each) => applies(each, parsed)).reduce<Verdict>(stricter, own);
  const verdict = stricter(raised, floor ?? raised);
  const traits = (rule?.traits ?? command.data.traits)?.filter(
    (trait) => trait !== 'offline' || verdict.class === 'local',
  );
  return finish(verdict, traits);
}

function secretsOf(
  pack: Pack,
  { command, flags, operands }: Parsed,
  rule: ClassRule | undefined,
): string[] | undefined {
  const named = command.data.secretFlag?.split(' ') ?? [];
  const pattern = pack.secretFlags === undefined ? undefined : new RegExp(pack.secretFlags);
  const secrets = [...flags].flatMap(([name, values]) => (named.includes(name) || pattern?.test(name) ? values : []));
  if (rule?.secretOperands) {
    secrets.push(...operands.flatMap((operand, index) => (index > 0 ? operand : (/=(.+)/s.exec(operand)?.[1] ?? []))));
  }
  return secrets.length > 0 ? secrets : undefined;
}
