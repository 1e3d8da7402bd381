import { DETACHED_KEY } from '../../src/launcher/choose';
import { describeRule } from '../../src/policy/describe-rule';
import { narrowRule } from '../../src/policy/narrow-rule';
import type { Question } from '../../src/policy/types';
import { isAgent } from '../identity/launchers';
import { enrol } from '../methods/enrolment';
import type { Request } from '../pipeline';
import { addRules } from '../rules';

export interface LastingAnswer {
  covers: string;
  save(): void;
}

/**
 * What "Always allow" would save. A stranger's read enrols it at the Read level. A rule is offered to the person, and
 * to a program whose own git asks for the password; never to a harness, which has the session for that.
 */
export function lastingAnswer({ call, inspection }: Request, question: Question): LastingAnswer | undefined {
  const { agent, caller } = call;
  const { key, name, kind } = caller.launcher;
  if (kind === null && inspection.class === 'read' && key !== DETACHED_KEY) {
    const as = isAgent(caller.launcher) ? 'ai-harness' : 'app';
    return { covers: `all reads by ${name}, enrolled as ${as}`, save: () => enrol(agent, key, as) };
  }
  const needsPassword =
    inspection.class === 'reveal' && inspection.command[0] === 'credential' && !isAgent(caller.launcher);
  const rule = kind === 'terminal' || needsPassword ? narrowRule(question) : undefined;
  return rule && { covers: describeRule({ ...rule, launcher: name }), save: () => void addRules(agent, [rule]) };
}
