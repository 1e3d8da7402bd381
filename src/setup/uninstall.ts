import { existsSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import type { CommandContext } from '../cli/context';
import { describeHoldings } from '../cli/holdings';
import { confirm } from '../cli/input';
import { offerUnlock } from '../cli/open-vault';
import { stopAgent } from '../cli/stop-agent';
import { tilde, userHome } from '../common/user-files';
import { CwError } from '../diagnostics/error';
import { commandLine } from '../diagnostics/printable';
import { ownServer } from '../harnesses/mcp-entry';
import type { Undone } from '../protocol/setup';
import { hasVault } from '../vault/file';
import { deleteHome, isFinished, nothingUndone, removeFromHarnesses } from './remove';

export interface UninstallOptions {
  yes: boolean;
  keepData: boolean;
  exportTo?: string;
  /** Whether a question may be put on the terminal. */
  mayAsk: boolean;
}

export interface UninstallReport extends Undone {
  deletedHome: boolean;
}

const EXPORT_NAME = 'cmdwarden-secrets.json';

function checkedExport({ paths }: CommandContext, given: string): string {
  const path = resolve(given);
  const refuse = (why: string): never => {
    throw new CwError('CW_USAGE', `${path} ${why}`, 'Give --export a new file in a folder that stays.');
  };
  if (existsSync(path)) refuse('exists');
  if (!existsSync(dirname(path))) refuse('is in a folder that does not exist');
  if (path.startsWith(paths.root + sep)) refuse("is in CmdWarden's home");
  return path;
}

async function undoAll(
  context: CommandContext,
  { yes, keepData, exportTo, mayAsk }: UninstallOptions,
): Promise<Undone> {
  const { paths, call, build, env } = context;
  if (!hasVault(paths)) return removeFromHarnesses(context);
  await offerUnlock(paths);
  const undone = await call('setup.uninstall', { build, keepData, exportTo });
  const { logins, secrets } = undone.held;
  const offered = join(userHome(env), EXPORT_NAME);
  if (yes || !mayAsk || keepData || logins.length + secrets.length === 0 || existsSync(offered)) return undone;
  const question = `Only the vault holds ${describeHoldings(undone.held)}. Write them to ${tilde(offered, env)}, in plain text?`;
  if (!(await confirm(question))) return undone;
  const { changes, held } = await call('setup.uninstall', { build, keepData, exportTo: offered });
  return { ...undone, changes: [...undone.changes, ...changes], held };
}

function whyKept({ paths, env }: CommandContext, { held, failures }: Undone): Pick<Undone, 'warnings' | 'next'> {
  const names = [...held.logins, ...held.secrets];
  const home = tilde(paths.root, env);
  const { command } = ownServer(paths);
  const again = [existsSync(command) ? command : 'cw', 'uninstall', '--yes'];
  if (failures.length > 0) return { warnings: [`${home} stays until all is undone.`], next: [commandLine(again)] };
  if (names.length === 0) return { warnings: [`${home} keeps the vault, the policy and the audit log.`], next: [] };
  const listed = [...names.slice(0, 10), ...(names.length > 10 ? [`${names.length - 10} more`] : [])].join(', ');
  return {
    warnings: [`${home} stays, since only its vault holds ${listed}. To export that and finish:`],
    next: [commandLine([...again, '--export', EXPORT_NAME])],
  };
}

/** Undefined when the person backs out. The home goes last, and only when nothing would be lost with it. */
export async function uninstall(
  context: CommandContext,
  given: UninstallOptions,
): Promise<UninstallReport | undefined> {
  const { paths, env } = context;
  if (!existsSync(paths.root)) return { ...nothingUndone(), deletedHome: false };
  const options = {
    ...given,
    exportTo: given.exportTo === undefined ? undefined : checkedExport(context, given.exportTo),
  };
  if (!options.yes) {
    if (!options.mayAsk) throw new CwError('CW_USAGE', 'there is no terminal to confirm on', 'Add --yes to uninstall.');
    const home = options.keepData ? '' : `, and delete ${tilde(paths.root, env)} with its policy and audit log`;
    if (!(await confirm(`Remove the hooks and shims, put logins and .env values back${home}?`))) return undefined;
  }

  const undone = await undoAll(context, options);
  if (!isFinished(undone) || options.keepData) {
    const { warnings, next } = whyKept(context, undone);
    // An agent that stays keeps the vault open for the command that finishes.
    if (isFinished(undone)) await stopAgent(paths);
    return {
      ...undone,
      warnings: [...undone.warnings, ...warnings],
      next: [...next, ...undone.next],
      deletedHome: false,
    };
  }
  await stopAgent(paths);
  const foreign = deleteHome(paths);
  const home = tilde(paths.root, env);
  if (foreign.length > 0)
    undone.warnings.push(`${home} is no longer used, but also holds ${foreign.join(', ')}. It stays.`);
  else undone.changes.push(existsSync(paths.root) ? `deleted CmdWarden's files in ${home}` : `deleted ${home}`);
  return { ...undone, deletedHome: foreign.length === 0 };
}
