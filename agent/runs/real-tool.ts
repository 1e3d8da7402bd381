import { CwError } from '../../src/diagnostics/error';
import { findRealTool, followsPath, programsOnPath } from '../../src/harden/find-tool';
import { hashFile, pinStamp, pinTool, userCanWrite } from '../../src/harden/pin';
import { readLaunchFile } from '../../src/home/launch-file';
import type { Pin } from '../../src/policy/types';
import type { Agent } from '../agent';
import type { Call } from '../call';

export interface RealTool {
  path: string;
  /** It is not the binary that was pinned. That matters only to a run that would get a credential's value. */
  changed: boolean;
}

/** The git that the agent itself runs. A caller's PATH never chooses it. */
export function agentsGit({ store, desktop, paths }: Agent): string | undefined {
  return store.policy.pins.git?.path ?? findRealTool('git', desktop.env.PATH ?? '/usr/local/bin:/usr/bin', paths);
}

export async function realTool({ agent, env, account }: Call, tool: string): Promise<RealTool> {
  const [projects] = followsPath(tool) ? programsOnPath(tool, env.PATH) : [];
  if (projects) return { path: projects, changed: false };
  const pin = agent.store.policy.pins[tool];
  const known = pin?.path ?? readLaunchFile(agent.paths)?.tools[tool]?.path;
  const stamp = known && pinStamp(known);
  // The agent runs what it pins, so a sandbox account's PATH never offers a replacement.
  const path = stamp ? known : findRealTool(tool, account ? agent.desktop.env.PATH : env.PATH, agent.paths);
  if (!path) throw new CwError('CW_NO_TOOL', `there is no real ${tool} ${known ? `at ${known} or ` : ''}on PATH`);
  if (stamp === pin?.stamp && pin) return { path, changed: false };
  // Another path was found by the caller's PATH, so it is never accepted unasked.
  if (path !== pin?.path || !agent.store.unlocked || userCanWrite(path)) return { path, changed: true };
  await acceptTool(agent, tool, path, stamp);
  return { path, changed: false };
}

/** Undefined when only the file's stamp has changed, not its content. */
export async function pinDoubt(agent: Agent, tool: string, path: string): Promise<CwError | undefined> {
  const pin = agent.store.policy.pins[tool];
  const sha256 = await hashFile(path);
  if (pin?.sha256 === sha256 && pin.path === path) return undefined;
  const describe = (binary: Pick<Pin, 'path' | 'sha256'>): string => `${binary.path} (${binary.sha256.slice(0, 12)})`;
  const was = pin ? describe(pin) : 'nothing';
  return new CwError('CW_PIN_CHANGED', `${tool} was pinned as ${was} and is now ${describe({ path, sha256 })}`);
}

/** `stamp` is the file's from before anyone was asked about it. */
export async function acceptTool(agent: Agent, tool: string, path: string, stamp: string | undefined): Promise<void> {
  if (pinStamp(path) !== stamp) throw new CwError('CW_RETRY', `${path} changed again while the command waited`);
  const old = agent.store.policy.pins[tool];
  if (!old) return;
  const pin = await pinTool(path, old.keepLogin);
  agent.store.changePolicy((policy) => void (policy.pins[tool] &&= pin));
  (await import('../../src/harden/runtime')).syncLaunchFile(agent.paths, agent.store.policy.pins);
}
