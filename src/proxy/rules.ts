import { METHODS } from 'node:http';
import { classOfMethod } from '../classify/classes';
import type { CommandClass } from '../classify/types';
import { CwError } from '../diagnostics/error';
import type { RuleTerms } from '../policy/types';

/** The tool that levels, rules and the audit log know a proxied request by. Its command word is the method. */
export const PROXY_TOOL = 'proxy';

/** An allow rule covers DELETE only when it names that. */
export function canonicalProxyRule(terms: RuleTerms): RuleTerms {
  const [method, ...rest] = terms.command?.map((word) => word.toUpperCase()) ?? [];
  if (rest.length > 0 || (method && !METHODS.includes(method)) || !/^[/*][^?]*$/.test(terms.path ?? '/')) {
    throw new CwError(
      'CW_USAGE',
      'a rule for the proxy takes one HTTP method, and a --path that begins with / and has no query',
      "Write it as in `cw policy allow proxy POST --host api.example.com --path '/v1/*'`.",
    );
  }
  const plain: CommandClass[] = method ? [classOfMethod(method)] : ['read', 'write'];
  const classes = terms.classes ?? (terms.effect === 'allow' ? plain : undefined);
  return { ...terms, command: method ? [method] : undefined, classes };
}
