import { delimiter } from 'node:path';
// For a credential's value, where a tool leaves no other way.
import { type Inspection, plainInspection } from '../../src/classify/inspect';
import type { Environment, Target } from '../../src/classify/types';
import { platform } from '../../src/platform';
import { NETWORK_VARIABLES } from '../broker/route';
import type { Call } from '../call';
import { authorize, decisionFor, isPersonsOwnCommand, record, type Request } from '../pipeline';
import { allowListed } from '../runs/environment';
import type { Run } from '../runs/runs';
import { isErrand } from './errand';

/** A credential helper that is called outside a gated run hands on the value, which is a request of its own. */
export async function approveRelease(call: Call, tool: string, name: string, target: Target): Promise<void> {
  const why = `a program that does not pass through ${tool}'s shim asks for the credential itself`;
  const inspection = plainInspection('reveal', ['credential'], why, target);
  const request: Request = { call, tool, args: ['credential', name], inspection };
  if (!isErrand(call)) return void (await authorize(request));
  record(request, { by: 'run', decision: 'allow', why: "it mints another tool's credential", target });
}

/** A run may turn out to use another profile or registry than its command named, and a rule about that one holds. */
export async function approvePlace({ request, target, isErrand }: Run, call: Call, place: Target): Promise<void> {
  const named = target ?? (await request.inspection.target());
  if (isErrand || Object.entries(place).every(([field, value]) => named[field as keyof Target] === value)) return;
  const inspection: Inspection = {
    ...request.inspection,
    class: request.inspection.class === 'local' ? 'read' : request.inspection.class,
    target: () => Promise.resolve({ context: named.context, ...place }),
  };
  const asked = {
    ...request,
    doubt: undefined,
    inspection,
    call: { ...request.call, emit: call.emit, closed: call.closed },
  };
  const { decision } = await decisionFor(asked);
  if (decision.rule && decision.effect !== 'allow') await authorize(asked);
}

export function personsNetwork({ agent }: Call): Environment {
  return Object.fromEntries(NETWORK_VARIABLES.map((name) => [name, agent.desktop.env[name]]));
}

/**
 * What a run that holds a value starts from, unless the person started it: no loader, pager or debug variable, the
 * person's proxy and CAs, and of the tool's own variables those that `own` matches.
 */
export function guardedEnvironment({ request: { call }, env }: Run, own: RegExp): Environment | undefined {
  if (isPersonsOwnCommand(call)) return undefined;
  const kept = Object.entries(env).filter(([name]) => own.test(name));
  const path = [call.agent.paths.bin, platform.trustedPath].join(delimiter);
  return { ...allowListed(env, path), ...Object.fromEntries(kept), ...personsNetwork(call), PYTHONNOUSERSITE: '1' };
}
