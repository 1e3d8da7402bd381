import { CwError } from '../../src/diagnostics/error';
import { canonicalWords, scriptHash } from '../../src/inject/command';
import type { RuleTerms } from '../../src/policy/types';
import type { Call } from '../call';

/** A rule for `cw inject`. One that allows a script holds only while the script is as it is now. */
export async function injectRule({ cwd, env }: Call, terms: RuleTerms): Promise<RuleTerms> {
  const { command, effect, secret } = terms;
  const place = { cwd, path: env.PATH };
  if (effect !== 'allow') return { ...terms, command: command && canonicalWords(command, place) };
  if (secret === undefined) {
    const fix = "Name them, as in `cw policy allow inject ./deploy.sh --secret API_TOKEN`, or give --secret '*'.";
    throw new CwError('CW_USAGE', 'the rule does not say which secrets it allows', fix);
  }
  const bound = command && { command: canonicalWords(command, place), script: await scriptHash(command, place) };
  return { ...terms, ...bound, classes: ['unknown'] };
}
