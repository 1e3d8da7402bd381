import type { LauncherKind } from '../policy/types';
import type { ProcessId, ProcessStatus } from '../platform/types';
import { ANY_AGENT, type Harness, harnessOfEditor } from './harnesses';
import type { Program, Role } from './program';

export interface Ancestor extends ProcessStatus {
  program: Program;
}

export interface Evidence {
  /** The caller first, then its ancestors. */
  chain: Ancestor[];
  /** The caller carries a harness's mark. */
  marked: boolean;
  /** The harness whose marker is in the caller's environment. */
  marker?: Harness;
  kindOf(key: string): LauncherKind | null;
}

export interface Launcher {
  key: string;
  name: string;
  kind: LauncherKind | null;
  why: string;
  process: Ancestor;
  role: Role | 'harness' | 'detached';
  /** It may be marked: it is the harness itself, not an editor or a person's shell. */
  markable: boolean;
  /** For a harness known only by a marker, the launcher that it runs in, since a marker must not raise trust. */
  host?: string;
}

export const DETACHED_KEY = 'harness:detached';
const SSH_LOGIN_KEY = 'ssh:login';
export const SSH_COMMAND_KEY = 'ssh:command';

/** The key under which `cw me` enrols one shell. */
export function shellKey({ pid, start }: ProcessId): string {
  return `shell:${pid}-${start}`;
}

export function chooseLauncher(evidence: Evidence): Launcher {
  const launcher = harnessAncestor(evidence) ?? harnessByMarker(evidence) ?? nearestProgram(evidence, 1);
  if (launcher.role === 'harness' || !evidence.marked) return launcher;
  const why = "it carries an AI harness's mark, and has left that harness's process tree";
  return { ...launcher, key: DETACHED_KEY, name: 'A detached AI command', kind: null, role: 'detached', why };
}

function isTransparent({ program }: Ancestor): boolean {
  return program.role === 'shell' || program.role === 'wrapper';
}

function harnessKind(evidence: Evidence, key: string): LauncherKind | null {
  return evidence.kindOf(key) && 'ai-harness';
}

/** The outermost, because a harness can start a program that looks like any other. */
function harnessAncestor(evidence: Evidence): Launcher | undefined {
  const { chain, kindOf } = evidence;
  // An editor also hosts the person, and a shell's key names a launcher only where nothing is above it.
  const isEnrolled = (process: Ancestor): boolean =>
    kindOf(process.program.key) === 'ai-harness' &&
    process.program.role !== 'editor' &&
    (!isTransparent(process) || process === chain.at(-1));
  const process = chain.findLast((each) => each.program.harness ?? isEnrolled(each));
  if (!process) return undefined;
  const { harness, ...program } = process.program;
  const key = harness ? `harness:${harness.id}` : program.key;
  const why = `an ancestor is ${harness ? 'a known' : 'enrolled as an'} AI harness`;
  const name = harness?.name ?? program.name;
  return { key, name, kind: harnessKind(evidence, key), why, process, role: 'harness', markable: true };
}

/** An editor hosts the person and the agent under the same ancestors, and only the agent's shells start with a marker. */
function harnessByMarker(evidence: Evidence): Launcher | undefined {
  const { chain } = evidence;
  const top = chain.findLastIndex(({ program }) => program.startedBy);
  const { startedBy: marked = evidence.marker, servesModel } = chain[top]?.program ?? {};
  if (!marked) return undefined;
  const host = nearestProgram(evidence, Math.max(top, 0) + 1);
  // An editor starts an MCP server without its agent's marker.
  const harness = (servesModel && marked === ANY_AGENT && harnessOfEditor(host.process.program.name)) || marked;
  const key = `harness:${harness.id}@${host.key}`;
  return {
    key,
    name: `${harness.name} in ${host.name}`,
    kind: harnessKind(evidence, key) ?? (servesModel && host.kind ? 'ai-harness' : null),
    why: servesModel
      ? "it comes through CmdWarden's MCP server"
      : "it was started with an AI agent's marker in its environment",
    process: chain[top] ?? chain[1] ?? host.process,
    role: 'harness',
    markable: top >= 0,
    host: host.key,
  };
}

function nearestProgram({ chain, kindOf }: Evidence, from: number): Launcher {
  const isOwnShell = (process: Ancestor): boolean => process.program.interactive && kindOf(shellKey(process)) !== null;
  const found = chain.findIndex((process, index) => index >= from && (!isTransparent(process) || isOwnShell(process)));
  const at = found < 0 ? chain.length - 1 : found;
  const process = chain[at] as Ancestor;
  const { key: programKey, name, role } = process.program;
  const usual = { key: programKey, name, role, why: 'it is the nearest ancestor that is not a shell or a wrapper' };
  const special = isOwnShell(process)
    ? { key: shellKey(process), name: `this ${name}`, why: 'this shell was confirmed with `cw me`' }
    : byUse(process, chain[at - 1], chain[at + 1]);
  const described = { ...usual, ...special };
  const kind = kindOf(described.key);
  return { ...described, process, markable: false, kind: described.key === SSH_COMMAND_KEY ? kind && 'app' : kind };
}

/** Some programs start both a person's shell and other things, and have a key for each. */
function byUse(process: Ancestor, child?: Ancestor, parent?: Ancestor): Partial<Launcher> {
  const { key, name, role, interactive } = process.program;
  const hostsPerson = Boolean(child?.hasTerminal && child.program.interactive);
  if (role === 'ssh') {
    // Any process can hide its program and call itself sshd, but none can give itself a privileged parent.
    const isGenuine = !key.startsWith('hidden:') || parent?.program.privileged;
    return hostsPerson && child?.program.isLogin
      ? { key: isGenuine ? SSH_LOGIN_KEY : key, name: 'an ssh login', why: 'it runs in an interactive ssh login' }
      : { key: SSH_COMMAND_KEY, name: 'an ssh command', why: 'ssh ran it as a command, which is never a terminal' };
  }
  if (hostsPerson && role === 'editor') {
    return { key: `${key}+terminal`, name: `${name} terminal`, why: "it runs in the editor's terminal" };
  }
  if (hostsPerson && /^(init|Relay)$/.test(name) && process.pid !== 1) {
    return { key: `${key}+terminal`, name: 'a WSL console', role: 'other', why: 'it runs in a console of WSL' };
  }
  // A console window's conhost is its shell's child, so what shows above the shell is the desktop that started it.
  if (hostsPerson && key.endsWith('/explorer.exe')) {
    return { key: `${key}+terminal`, name: 'a console window', why: 'it runs in a console that the desktop opened' };
  }
  const left = process.pid === 1 && child?.program.responsible;
  if (left) {
    const why = 'launchd adopted it, and macOS still holds that app responsible for it';
    return { key: `${left.key}+orphan`, name: `a command that left ${left.name}`, role: 'service', why };
  }
  if (process.pid === 1 && interactive && child && child.session !== process.session) {
    const why = "it left its session, and the container's first shell adopted it";
    return { key: `${key}+orphan`, name: 'a detached command', role: 'service', why };
  }
  return {};
}
