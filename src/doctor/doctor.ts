import type { CommandContext } from '../cli/context';
import { toCwError } from '../diagnostics/error';
import { checkAccounts } from './account-checks';
import { checkAgent, hardenedTools, isNewHome } from './agent-checks';
import { type Finding, type HardenedTools, problem, warning } from './finding';
import { checkHarnessFiles } from './harness-checks';
import { checkPins, checkShims } from './install-checks';
import { checkGhLogins, checkGitConfig } from './login-checks';
import { checkMachine, checkRunningPrograms } from './machine-checks';
import { checkShells } from './shell-checks';
import { checkSsh } from './ssh-checks';
import { checkStore } from './store-checks';

export interface DoctorReport {
  ok: boolean;
  findings: Finding[];
  /** What `--fix` changed. */
  fixed: string[];
}

interface Examination {
  findings: Finding[];
  tools: HardenedTools;
}

const NOTHING_HARDENED = warning('shims', 'no tool is hardened', 'Run `cw setup`, or `cw harden gh git`.');

function failure(check: string, error: unknown): Finding {
  const { code, message, fix } = toCwError(error);
  return { ...problem(check, message, fix), code };
}

/** A check that cannot run is a finding, and the others go on. */
async function guarded(check: string, run: () => Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await run();
  } catch (error) {
    return [failure(check, error)];
  }
}

async function examine(context: CommandContext): Promise<Examination> {
  const machine = guarded('machine', checkMachine);
  if (isNewHome(context.paths)) return { findings: [...(await machine), NOTHING_HARDENED], tools: {} };
  const agent = await checkAgent(context).catch((error: unknown) => ({
    findings: [failure('agent', error)],
    health: undefined,
  }));
  const tools = hardenedTools(context.paths, agent.health);
  const names = Object.keys(tools);
  const checks = {
    pins: () => checkPins(context, tools),
    shims: () => checkShims(context, tools),
    path: () => checkShells(context, names),
    git: () => checkGitConfig(context, tools),
    logins: () => checkGhLogins(context, tools),
    ssh: () => checkSsh(context, tools),
    accounts: () => checkAccounts(context),
    hooks: () => checkHarnessFiles(context),
    ...Object.fromEntries(names.map((tool) => [`${tool} logins`, () => checkStore(context, tool, tools)])),
    restart: () => checkRunningPrograms(context, names),
  };
  const found =
    names.length > 0
      ? await Promise.all(Object.entries(checks).map(([check, run]) => guarded(check, run)))
      : [NOTHING_HARDENED];
  return { findings: [...(await machine), ...agent.findings, ...found.flat()], tools };
}

/** Hardening pins what it finds and may take in git, and those are the person's decisions. */
function obstacleToHardening({ findings }: Examination): Finding | undefined {
  return findings.find(
    ({ check, status, remedy }) =>
      status !== 'ok' && (['agent', 'vault', 'pins'].includes(check) || (check === 'git' && !remedy)),
  );
}

async function hardenAgain({ call, build }: CommandContext, tools: HardenedTools): Promise<string[]> {
  const changes: string[] = [];
  // git first, so that it is never taken in for gh's sake with another `keepLogin`.
  for (const [tool, { keepLogin }] of Object.entries(tools).reverse()) {
    changes.push(...(await call('harden', { tools: [tool], keepLogin, build })).changes);
  }
  return changes;
}

export async function doctor(context: CommandContext, { fix }: { fix: boolean }): Promise<DoctorReport> {
  let state = await examine(context);
  const fixed: string[] = [];
  const unfixed: Finding[] = [];
  const wants = (remedy: Finding['remedy']): boolean =>
    fix && state.findings.some((finding) => finding.remedy === remedy);
  const mend = async (remedy: () => Promise<string[]>): Promise<void> => {
    await remedy().then(
      (changes) => fixed.push(...changes),
      (error: unknown) => unfixed.push(failure('fix', error)),
    );
    state = await examine(context);
  };

  if (wants('repair')) await mend(() => context.call('repair', {}));
  if (wants('harden')) {
    const obstacle = obstacleToHardening(state);
    if (obstacle)
      unfixed.push(warning('fix', `the rest waits for this: ${obstacle.check}: ${obstacle.message}`, obstacle.fix));
    else await mend(() => hardenAgain(context, state.tools));
  }
  const findings = [...state.findings, ...unfixed];
  return { ok: findings.every(({ status }) => status !== 'problem'), findings, fixed };
}
