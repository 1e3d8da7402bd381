import { attempt, CwError } from '../../src/diagnostics/error';
import type { Alarm } from '../../src/protocol/canary';
import type { OpenVault } from '../../src/vault/types';
import type { Agent } from '../agent';
import type { Call } from '../call';
import { isPersonsOwnCommand, type Request } from '../pipeline';
import type { Run } from '../runs/runs';
import { canaryRecords, changeCanaryRecords, type Planted } from './records';

function canariesOf({ store: { unlocked } }: Agent): Planted[] {
  return unlocked ? canaryRecords(unlocked).canaries : [];
}

function blocked(launcher: string, { use }: Alarm, fix?: string): CwError {
  return new CwError('CW_CANARY', `${launcher} is blocked: it used a planted fake credential in ${use}`, fix);
}

/** As `cw doctor` reports them. */
export function alarmsOf(vault: OpenVault): CwError[] {
  const fix = 'The person looks at `cw canary list` and `cw audit`, then runs `cw canary clear`.';
  return canaryRecords(vault).alarms.map((alarm) => blocked(alarm.launcher, alarm, fix));
}

export function assertNotBlocked(call: Call): void {
  const vault = call.agent.store.unlocked;
  const alarm = vault && canaryRecords(vault).alarms.find(({ launcher }) => launcher === call.caller.launcher.key);
  if (alarm) throw blocked(call.caller.launcher.name, alarm);
}

/** Blocks the caller's launcher, and throws the refusal. */
export function raiseAlarm(call: Call, canary: string, use: string): never {
  assertNotBlocked(call);
  const { store, gate } = call.agent;
  const alarm = { launcher: call.caller.launcher.key, canary, use, time: new Date().toISOString() };
  attempt(() => changeCanaryRecords(store.vault, { alarms: [...canaryRecords(store.vault).alarms, alarm] }));
  gate.grants.revoke(({ launcher }) => launcher === alarm.launcher);
  throw blocked(call.caller.launcher.name, alarm);
}

/** Local commands always work, and the person can always reach `cw canary clear`. */
export function checkCanaries({ call, tool, args, inspection, administrative }: Request): void {
  if (inspection.class === 'local' || (administrative && isPersonsOwnCommand(call))) return;
  assertNotBlocked(call);
  // Loading the planted file, as direnv would, is not yet a use.
  const isUsed = ({ name, value }: Planted): boolean =>
    args.some((arg) => arg.includes(value)) ||
    Object.entries(call.env).some(([variable, text]) => variable !== name && text === value);
  const used = canariesOf(call.agent).find(isUsed);
  if (used) raiseAlarm(call, used.id, `\`${[tool, ...inspection.command].join(' ').replace(used.value, '…')}\``);
}

/** A function to show each part of a request to, in order. Undefined while nothing is planted. */
export function watchForCanaries(agent: Agent, onSeen: (id: string) => never): ((part: Buffer) => void) | undefined {
  const canaries = canariesOf(agent);
  if (canaries.length === 0) return undefined;
  const overlap = Math.max(...canaries.map(({ value }) => value.length));
  let tail: Buffer = Buffer.alloc(0);
  return (part) => {
    const seam = Buffer.concat([tail, part.subarray(0, overlap)]);
    const seen = canaries.find(({ value }) => seam.includes(value) || part.includes(value));
    if (seen) onSeen(seen.id);
    tail = (part.length < overlap ? seam : part).subarray(-overlap);
  };
}

/** For one request of a sealed run. */
export function watchRun({ request: { call } }: Run, { host }: URL): ((part: Buffer) => void) | undefined {
  return watchForCanaries(call.agent, (canary) => raiseAlarm(call, canary, `a request to ${host}`));
}
