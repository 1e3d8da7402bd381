import type { CommandContext } from '../cli/context';
import { hint } from '../cli/format';
import { hasTerminal, secretFromStdin } from '../cli/input';
import { creationLines, openVault, PASSPHRASE_PROMPT } from '../cli/open-vault';
import { CwError } from '../diagnostics/error';
import { doctor, type DoctorReport } from '../doctor/doctor';
import type { Api } from '../protocol/api';
import { enrolCommand } from './accounts';
import { type Applied, applySetup } from './apply';
import { closingLog, closingScreen, planLines } from './describe';
import { type Plan, planSetup, type Task } from './plan';

export interface SetupOptions {
  yes: boolean;
  dryRun: boolean;
  stdin: boolean;
  /** Undefined leaves it to the checklist. */
  sandbox?: boolean;
  json: boolean;
  print(...lines: string[]): void;
}

export interface SetupReport extends Plan, Partial<Applied> {
  ok: boolean;
  applied: boolean;
  doctor?: DoctorReport;
  recoveryCode?: string;
}

const hasScreen = ({ json }: SetupOptions): boolean => hasTerminal() && process.stdout.isTTY && !json;

const hasChecklist = (options: SetupOptions): boolean => !options.yes && !options.dryRun && hasScreen(options);

/** A sandbox is loosened only for a person who asked for that, or who has it before them in the checklist. */
function withSandboxChoice(plan: Plan, options: SetupOptions): Plan {
  if (options.sandbox ?? hasChecklist(options)) return plan;
  const loosens = ({ kind }: Task): boolean => kind === 'sandbox' || kind === 'account';
  const offers = plan.tasks
    .filter((task) => loosens(task) && task.actions.length > 0)
    .map(({ kind, id, name }) =>
      kind === 'account'
        ? `The sandbox account ${name} stays as it is. \`${enrolCommand(name)}\` lets it reach the agent.`
        : `${name} stays as it is. \`cw hook install ${id} --sandbox\` lets gated commands out of it.`,
    );
  return { ...plan, tasks: plan.tasks.filter((task) => !loosens(task)), notes: [...plan.notes, ...offers] };
}

async function choose(plan: Plan, options: SetupOptions): Promise<Task[] | undefined> {
  const { yes, dryRun, print } = options;
  if (hasChecklist(options)) {
    const chosen = await (await import('../ui/setup')).chooseTasks(plan);
    if (chosen) print('', ...plan.notes.map(hint));
    return chosen;
  }
  print(...planLines(plan));
  if (dryRun) return undefined;
  if (yes) return plan.tasks;
  throw new CwError('CW_USAGE', 'there is no terminal to confirm this plan on', 'Add --yes to carry it out.');
}

async function unlock({ call, paths }: CommandContext, { stdin }: SetupOptions): Promise<Api['unlock']['result']> {
  // A harness must not show the person a prompt for their passphrase, nor choose one.
  if ((await call('whoami', {})).key.startsWith('harness:')) {
    const fix = 'Ask the person to run `cw setup` in their own terminal. Do not work around the gate.';
    throw new CwError('CW_POLICY', 'an AI harness cannot set CmdWarden up', fix);
  }
  return stdin ? call('unlock', { passphrase: await secretFromStdin(PASSPHRASE_PROMPT) }) : openVault(paths);
}

/** plan -> confirm -> vault -> apply -> doctor. */
export async function setup(context: CommandContext, options: SetupOptions): Promise<SetupReport> {
  const { print } = options;
  const plan = withSandboxChoice(await planSetup(context), options);
  const tasks = await choose(plan, options);
  if (!tasks) {
    print('', 'Nothing was changed.');
    return { ...plan, ok: true, applied: false };
  }

  print('');
  const opened = await unlock(context, options);
  // Shown at once, so that a set-up that fails later does not lose the recovery code.
  if (opened.created) (options.json ? process.stderr : process.stdout).write(`${creationLines(opened).join('\n')}\n\n`);
  const work = async (onStep: (name: string) => void): Promise<[Applied, DoctorReport]> => [
    await applySetup(context, tasks, onStep),
    await doctor(context, { fix: false }),
  ];
  const [applied, checked] = await (hasScreen(options)
    ? (await import('../ui/setup')).withProgress(work)
    : work(() => undefined));
  print(...(hasScreen(options) ? closingScreen(applied, checked, opened.created) : closingLog(applied, checked)));
  const ok = checked.ok && applied.failures.length === 0;
  return { ...plan, ...applied, ok, applied: true, doctor: checked, recoveryCode: opened.recoveryCode };
}
