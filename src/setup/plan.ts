import { packNames } from '../classify/packs';
import { fromRaw, readRaw, tilde } from '../common/user-files';
import { attempt, toCwError } from '../diagnostics/error';
import { checkMachine } from '../doctor/machine-checks';
import { locateTool } from '../harden/find-tool';
import { sharersOf } from '../harden/sharers';
import { addPart } from '../harnesses/config/edit';
import { nodeAt, treeOf } from '../harnesses/config/json-text';
import type { Part } from '../harnesses/config/types';
import { detectHarnesses, type Found } from '../harnesses/detect';
import { locate } from '../harnesses/lookup';
import { commandsLetOut, hookPart, mcpPart, type Place, sandboxPart } from '../harnesses/parts';
import type { Profile } from '../harnesses/types';
import { readJson } from '../home/files';
import { readLaunchFile } from '../home/launch-file';
import type { Policy } from '../policy/types';
import { accountTasks } from './accounts';

/** One line of the plan, which the person may leave out. */
export interface Task {
  kind: 'tool' | 'harness' | 'sandbox' | 'account';
  id: string;
  name: string;
  /** What would be done, one phrase each. */
  actions: string[];
  /** What cannot be done, such as editing a file that does not parse. */
  problems: string[];
  /** A tool's login stays in its store, since other programs need it there. */
  keepLogin?: boolean;
}

export interface Plan {
  machine: string;
  tasks: Task[];
  notes: string[];
}

/** The hook and the MCP entry, as far as the harness takes them. */
export function partsOf(profile: Profile, place: Place): Part[] {
  const { hook, mcp } = profile;
  return [...(hook ? [hookPart(profile, place)] : []), ...(mcp && !mcp.snippetOnly ? [mcpPart(profile, place)] : [])];
}

/** An editor's agent has a key only once it has run a command. */
export function keyOf({ id, programs }: Profile): string | undefined {
  return programs.length > 0 ? `harness:${id}` : undefined;
}

function taskFor(place: Place, head: Omit<Task, 'problems'>, parts: Part[], verb: (part: Part) => string): Task {
  const task: Task = { ...head, problems: [] };
  for (const part of parts) {
    try {
      if (addPart(place.paths, part, { dryRun: true }))
        task.actions.push(`${verb(part)} ${tilde(part.file, place.env)}`);
    } catch (error) {
      task.problems.push(toCwError(error).message);
    }
  }
  return task;
}

function harnessTask(place: Place, profile: Profile): Task {
  const { id, name } = profile;
  const key = keyOf(profile);
  // The readable copy of the policy is good enough for a plan, and needs no open vault.
  const isEnrolled = key && attempt(() => (readJson(place.paths.policy) as Policy).launchers[key]);
  const actions = key && !isEnrolled ? ['enrol it, so that it reads freely and asks before it writes'] : [];
  const verb = ({ purpose }: Part): string => `add the ${purpose === 'mcp' ? 'MCP server' : 'hook'} to`;
  return taskFor(place, { kind: 'harness', id, name, actions }, partsOf(profile, place), verb);
}

/** Claude Code's sandbox is off unless its settings turn it on, and Codex's is on unless they turn it off. */
function isSandboxOn(profile: Profile, { env }: Place): boolean {
  const read = (path = ''): string => fromRaw(attempt(() => readRaw(locate(profile, path, env))) ?? '').trim();
  const { kind, file } = profile.sandbox?.setting ?? {};
  if (kind === 'prefix-rules') return !/^\s*sandbox_mode\s*=\s*.danger-full-access/m.test(read(profile.mcp?.user[0]));
  return file !== undefined && attempt(() => nodeAt(treeOf(read(file)), ['sandbox', 'enabled'])?.value) === true;
}

function sandboxTasks(place: Place, profile: Profile, tools: string[]): Task[] {
  const part = isSandboxOn(profile, place) && sandboxPart(profile, place, tools);
  if (!part) return [];
  const skipsPrompt = profile.sandbox?.setting?.kind === 'prefix-rules' ? ' and without its prompt' : '';
  const verb = (): string => `let ${commandsLetOut(tools).join(', ')} run outside it${skipsPrompt}, still gated, in`;
  const task = taskFor(
    place,
    { kind: 'sandbox', id: profile.id, name: `${profile.name}'s sandbox`, actions: [] },
    [part],
    verb,
  );
  return [task];
}

function notesOn({ profile, isRunning }: Found, place: Place): string[] {
  const { id, name, editor, mcp, sandbox } = profile;
  const laterSandbox = `If you turn its sandbox on, run \`cw hook install ${id} --sandbox\`.`;
  return [
    isRunning && 'It is running. Restart it afterwards, from a new terminal.',
    editor && 'In the editor, its commands ask until you enrol the key that `cw whoami` shows there.',
    mcp?.snippetOnly && `\`cw harness mcp-snippet ${id}\` prints its MCP entry.`,
    sandbox && !sandbox.setting && sandbox.note,
    sandbox?.setting && !isSandboxOn(profile, place) && laterSandbox,
  ].flatMap((note) => (note ? `${name}: ${note}` : []));
}

/** ssh keys reach more than code hosts, so `cw harden ssh` is a decision of its own. */
const usualTools = (): string[] => packNames().filter((tool) => tool !== 'ssh');

async function toolTasks({ paths, env }: Place): Promise<Task[]> {
  const hardened = readLaunchFile(paths)?.tools ?? {};
  const tasks: Task[] = [];
  for (const id of usualTools()) {
    const path = await locateTool(id, env, paths);
    const sharers = sharersOf(id, env);
    const login = sharers ? `leave its login in place for ${sharers}` : 'move its login into the vault';
    const actions = id in hardened ? [] : [`gate ${tilde(path ?? '', env)}, and ${login}`];
    if (path) tasks.push({ kind: 'tool', id, name: id, actions, problems: [], keepLogin: Boolean(sharers) });
  }
  return tasks;
}

/** Looks, and changes nothing. */
export async function planSetup(place: Place): Promise<Plan> {
  const [[machine], tools, found] = await Promise.all([checkMachine(), toolTasks(place), detectHarnesses(place)]);
  const toolNames = tools.map(({ id }) => id);
  const harnesses = found.flatMap(({ profile }) => [
    harnessTask(place, profile),
    ...sandboxTasks(place, profile, toolNames),
  ]);
  const notes = found.flatMap((each) => notesOn(each, place));
  if (tools.length === 0) notes.push(`None of these tools is on PATH: ${usualTools().join(', ')}.`);
  if (found.length === 0) notes.push('No AI harness was found. Run `cw setup` again once you have one.');
  return { machine: machine?.message ?? '', tasks: [...tools, ...harnesses, ...accountTasks(place.paths)], notes };
}
