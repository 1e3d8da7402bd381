import { once } from 'node:events';
import type { Target } from '../../src/classify/types';
import { firstPush } from '../../src/facts/first-push';
import { pushFacts } from '../../src/facts/push-facts';
import { secretsIn } from '../../src/facts/secrets-in';
import { ValueFinder } from '../../src/secrets/finder';
import type { Request } from '../pipeline';
import { agentsGit } from '../runs/real-tool';

const BUDGET_MS = 200;

/** What will happen, as far as can be found in time. A fact that is late, or fails, is left out. */
export async function gatherFacts({ call: { agent }, args, inspection }: Request, target: Target): Promise<string[]> {
  const signal = AbortSignal.timeout(BUDGET_MS);
  const late = once(signal, 'abort').then((): string[] => []);
  const secrets = agent.store.unlocked?.secrets() ?? new ValueFinder();
  const git = agentsGit(agent);
  const push = inspection.class === 'read' ? undefined : await inspection.push?.();
  const lookups = [
    Promise.resolve(secretsIn(args.join('\n'), secrets)),
    ...(git && push ? pushFacts(push, inspection.class === 'destructive', { git, secrets, timeoutMs: BUDGET_MS }) : []),
    ...(push ? [firstPush(agent.paths.audit, target, signal)] : []),
  ];
  const facts = await Promise.all(lookups.map((lookup) => Promise.race([lookup.catch(() => []), late])));
  return [...new Set(facts.flat())];
}
