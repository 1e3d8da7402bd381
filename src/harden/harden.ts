import { delimiter, isAbsolute } from 'node:path';
import { isReadOnly, tilde, userHome } from '../common/user-files';
import { addApplication } from '../console/application';
import { addMenuEntry } from '../console/menu-entry';
import { addStartMenuEntry } from '../console/start-menu';
import { CwError } from '../diagnostics/error';
import { isThrowaway } from '../home/throwaway';
import { otherHelpers, readGitConfig } from '../logins/git-config';
import {
  ENVIRONMENT,
  holdsLogin,
  loginName,
  mergeLogins,
  sameLogins,
  sourceName,
  vaultLogins,
} from '../logins/login-list';
import { isMacos, isWindows } from '../platform/choose';
import type { Pin } from '../policy/types';
import { locateTool } from './find-tool';
import { addHelperBlock, gitNeedsGh } from './git-block';
import { openJournal } from './journal';
import { pinStamp, pinTool } from './pin';
import { assertOwnShimFolder, installRuntime, installShims, syncLaunchFile } from './runtime';
import { sharersOf } from './sharers';
import { addShimsToPath } from './shell-path';
import { lineForThisShell } from './shell-scripts';
import { checkedTools, isGatedOnly, storeOf } from './stores';
import type { HardenContext, HardenReport, StockLogins } from './types';

/** Everything about one tool that can be learnt without changing anything. */
interface Plan {
  tool: string;
  pin: Pin;
  stock: StockLogins;
}

const NO_LOGINS: StockLogins = { logins: [], warnings: [], remove: () => Promise.resolve() };

const keepingLogin = (tool: string): string => `\`cw unharden ${tool} && cw harden ${tool} --keep-login\``;

async function findProgram({ env, paths, pins }: HardenContext, tool: string): Promise<string | undefined> {
  const pinned = pins()[tool]?.path;
  return (await locateTool(tool, env, paths)) ?? (pinned && pinStamp(pinned) ? pinned : undefined);
}

async function planTool(context: HardenContext, tool: string, keepLogin: boolean, earlier: Plan[]): Promise<Plan> {
  const program = await findProgram(context, tool);
  if (!program)
    throw new CwError('CW_NO_TOOL', `${tool} is not on PATH`, `Install ${tool}, then run \`cw harden ${tool}\` again.`);
  // The pin would say that the tool has its own copy, and unharden would then drop the only one.
  if (keepLogin && context.pins()[tool]?.keepLogin === false && vaultLogins(context.vault, tool).length > 0)
    throw new CwError('CW_USAGE', `the login of ${tool} has been moved already`, `Run ${keepingLogin(tool)}.`);
  const known = [...context.vault.logins(), ...earlier.flatMap(({ stock }) => stock.logins)];
  const stock = (await (await storeOf(tool))?.read(program, context, known)) ?? NO_LOGINS;
  const stuck = stock.logins.find(({ source }) => !keepLogin && isAbsolute(source) && isReadOnly(source));
  if (stuck) {
    const fix = 'Make it and its folder writable, or use `--keep-login` to leave the token there.';
    throw new CwError('CW_STORAGE', `${stuck.source} is read-only, so its token cannot be moved`, fix);
  }
  return { tool, stock, pin: await pinTool(program, keepLogin) };
}

async function planAll(
  context: HardenContext,
  tools: string[],
  keepLogin: boolean,
  report: HardenReport,
): Promise<Plan[]> {
  const { env, vault, paths } = context;
  userHome(env);
  assertOwnShimFolder(paths);
  const plans: Plan[] = [];
  for (const tool of checkedTools(tools)) plans.push(await planTool(context, tool, keepLogin, plans));

  const gh = plans.find(({ tool }) => tool === 'gh');
  const git = gh && !keepLogin && !tools.includes('git') && !context.pins().git && (await findProgram(context, 'git'));
  const why =
    git &&
    gitNeedsGh(otherHelpers(await readGitConfig(git, env)), [...gh.stock.logins, ...vaultLogins(vault, 'gh')], env);
  if (why) {
    plans.push(await planTool(context, 'git', false, plans));
    report.changes.push(`hardened git too, because ${why}`);
  }
  return plans;
}

function storeInVault({ vault, env }: HardenContext, { tool, stock, pin }: Plan, report: HardenReport): void {
  const held = vaultLogins(vault, tool);
  const logins = mergeLogins([...stock.logins, ...held]);
  if (!sameLogins(logins, held)) vault.replaceLogins(tool, logins);
  for (const login of stock.logins) {
    const copied = pin.keepLogin || login.source === ENVIRONMENT;
    if (copied && (holdsLogin(held, login) || !holdsLogin(logins, login))) continue;
    report.changes.push(
      `${copied ? 'copied' : 'moved'} ${loginName(login)} from ${sourceName(login.source, env)} into the vault`,
    );
  }
  report.warnings.push(...stock.warnings);
  if (isGatedOnly(tool))
    report.warnings.push(`On Windows ${tool} is gated, but keeps its own login, which any program can use.`);
  if (pin.keepLogin && stock.logins.length > 0) {
    report.warnings.push(`${tool} keeps its own copy of the login, which the real ${tool} hands to any program.`);
  }
  const sharers = !pin.keepLogin && stock.logins.length > 0 && sharersOf(tool, env);
  if (sharers) {
    report.warnings.push(
      `${sharers} used the same login, and will not find it now. To share it again: ${keepingLogin(tool)}.`,
    );
  }
  if (tool === 'gh' && logins.length === 0) report.next.push('gh auth login');
}

function acceptPin(context: HardenContext, { tool, pin }: Plan, report: HardenReport): void {
  const old = context.pins()[tool];
  if (JSON.stringify(old) !== JSON.stringify(pin)) context.setPin(tool, pin);
  if (old?.sha256 === pin.sha256 && old.path === pin.path) return;
  const describe = ({ version, path, sha256 }: Pin): string =>
    `${version} at ${tilde(path, context.env)} (sha256 ${sha256.slice(0, 12)})`;
  report.changes.push(`pinned ${tool} ${describe(pin)}${old ? `, in place of ${describe(old)}` : ''}`);
}

/** Every step can be repeated. The stock credentials go last, when the vault has them and the shims can serve them. */
export async function harden(
  context: HardenContext,
  tools: string[],
  { keepLogin }: { keepLogin: boolean },
): Promise<HardenReport> {
  const { paths, env, vault, build } = context;
  const report: HardenReport = { tools: [], changes: [], warnings: [], next: [] };
  const journal = openJournal(paths, vault);
  const plans = await planAll(context, tools, keepLogin, report);
  report.tools = plans.map(({ tool }) => tool);

  journal.record((data) => {
    for (const { tool, stock } of plans) {
      const found = stock.logins.map(({ source }) => sourceName(source, env));
      data.tools[tool] = { keepLogin, stores: [...new Set([...(data.tools[tool]?.stores ?? []), ...found])] };
    }
  });
  installRuntime(paths, build);
  for (const plan of plans) {
    acceptPin(context, plan, report);
    storeInVault(context, plan, report);
  }
  syncLaunchFile(paths, context.pins(), build);
  const shims = installShims(paths, Object.keys(context.pins()));
  if (shims.length > 0) report.changes.push(`wrote the shims ${shims.join(', ')} in ${tilde(paths.bin, env)}`);
  await addShimsToPath(context, journal, report);
  if (isWindows && !isThrowaway(paths)) report.changes.push(...addStartMenuEntry(paths, journal));
  else if (isMacos) report.changes.push(...addApplication(paths, env, journal));
  else if (env.DISPLAY || env.WAYLAND_DISPLAY) report.changes.push(...addMenuEntry(paths, env, journal));
  const git = plans.find(({ tool }) => tool === 'git');
  if (git) {
    await addHelperBlock(git.pin.path, context, journal, report);
    if (!context.pins().ssh)
      report.warnings.push('Pushes over SSH can go round the shim with your SSH key, until you run `cw harden ssh`.');
  }
  const ssh = plans.find(({ tool }) => tool === 'ssh');
  if (ssh) await (await import('../ssh/install')).installAgent(ssh.pin.path, context, journal, report);
  if (!keepLogin) for (const { stock } of plans) report.changes.push(...((await stock.remove()) ?? []));

  if (env.PATH?.split(delimiter)[0] !== paths.bin || (ssh && env.SSH_AUTH_SOCK !== paths.sshSocket))
    report.next.unshift(lineForThisShell(paths, env));
  return report;
}
