import type { CommandContext } from '../cli/context';
import type { CwError } from '../diagnostics/error';
import type { HardenReport } from '../harden/types';
import type { Part } from '../harnesses/config/types';
import { installParts } from '../harnesses/install';
import { profileNamed } from '../harnesses/lookup';
import { sandboxPart } from '../harnesses/parts';
import { readLaunchFile } from '../home/launch-file';
import { enrolAccount } from './accounts';
import { keyOf, partsOf, type Task } from './plan';

export interface Applied extends HardenReport {
  /** What could not be done. The rest was. */
  failures: string[];
}

/** A fault of one tool or one file. Any other, such as a refusal at the gate, ends the set-up. */
const LOCAL_FAULTS = ['CW_CONFIG', 'CW_STORAGE', 'CW_NO_TOOL', 'CW_KEYRING'];
/** git may use the login of gh, so these two are hardened together. */
const TOGETHER = ['gh', 'git'];

type Outcome = Partial<Pick<HardenReport, 'changes' | 'warnings' | 'next'>>;

async function hardenTools({ call, build }: CommandContext, tools: string[], keepLogin: boolean): Promise<Outcome> {
  const report = await call('harden', { tools, keepLogin, build });
  return { ...report, changes: [...report.changes, ...(report.enrolled ? [`enrolled this terminal`] : [])] };
}

/** `cw harden` enrols the first terminal, and where there is nothing to harden this does. */
async function enrolTerminal({ call }: CommandContext): Promise<Outcome> {
  const { launchers } = await call('policy.list', {});
  if (Object.values(launchers).some(({ kind }) => kind === 'terminal')) return {};
  await call('policy.enroll', { kind: 'terminal' });
  return { changes: ['enrolled this terminal'] };
}

async function enrolHarness({ call }: CommandContext, id: string): Promise<Outcome> {
  const profile = profileNamed(id);
  const key = keyOf(profile);
  if (!key || (await call('policy.list', {})).launchers[key]) return {};
  await call('policy.enroll', { kind: 'ai-harness', key });
  return { changes: [`enrolled ${profile.name}`] };
}

function partsFor(context: CommandContext, { kind, id }: Task): Part[] {
  if (kind === 'harness') return partsOf(profileNamed(id), context);
  return [sandboxPart(profileNamed(id), context, Object.keys(readLaunchFile(context.paths)?.tools ?? {})) ?? []].flat();
}

/** Needs an open vault. Tells `onStep` what it starts on. */
export async function applySetup(
  context: CommandContext,
  tasks: Task[],
  onStep: (name: string) => void,
): Promise<Applied> {
  const tools = tasks.filter(({ kind, actions }) => kind === 'tool' && actions.length > 0).map(({ id }) => id);
  const applied: Applied = { tools, changes: [], warnings: [], next: [], failures: [] };
  const step = async (name: string, action: () => Outcome | Promise<Outcome>): Promise<void> => {
    onStep(name);
    try {
      const outcome = await action();
      for (const list of ['changes', 'warnings', 'next'] as const) {
        applied[list] = [...new Set([...applied[list], ...(outcome[list] ?? [])])];
      }
    } catch (error) {
      const { code, message, fix } = error as CwError;
      if (!LOCAL_FAULTS.includes(code)) throw error;
      applied.failures.push(`${name}: ${code}: ${message}. ${fix}`);
    }
  };

  const groups = [
    tools.filter((tool) => TOGETHER.includes(tool)),
    ...tools.filter((tool) => !TOGETHER.includes(tool)).map((tool) => [tool]),
  ];
  for (const group of groups.filter(({ length }) => length > 0)) {
    const keepLogin = tasks.some((task) => task.keepLogin && group.includes(task.id));
    await step(group.join(' and '), () => hardenTools(context, group, keepLogin));
  }
  await step('this terminal', () => enrolTerminal(context));
  for (const task of tasks.filter(({ kind }) => kind !== 'tool')) {
    if (task.kind === 'harness') await step(task.name, () => enrolHarness(context, task.id));
    if (task.kind === 'account') await step(task.name, () => enrolAccount(context, task.id));
    else for (const part of partsFor(context, task)) await step(task.name, () => installParts(context, [part]));
  }
  // A harness with a hook and an MCP entry is restarted once.
  applied.next = applied.next.filter((line) => !applied.next.some((other) => other.startsWith(`${line} `)));
  return applied;
}
