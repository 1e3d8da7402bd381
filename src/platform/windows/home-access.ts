// Windows ignores a file's mode, and a new folder is as open as the one above it.
import { existsSync, type FSWatcher, mkdirSync, watch } from 'node:fs';
import { basename, toNamespacedPath } from 'node:path';
import { attempt, CwError } from '../../diagnostics/error';
import { foreignEntries } from '../../home/entries';
import type { HomePaths } from '../../home/paths';
import { SANDBOX_ACCOUNTS } from '../../launcher/accounts';
import { homeRules, type PathRules, readableBy } from './access';
import { findAccount, ownUser, system } from './addon';

let watcher: FSWatcher | undefined;

/** Without the flag that Windows adds by itself. */
const rulesOf = (path: string): string => system().fileRules(toNamespacedPath(path)).replace('D:PAI', 'D:P');

/** Only where they differ, since Windows then visits all that a folder holds. */
function apply({ path, rules }: PathRules): void {
  if (existsSync(path) && rulesOf(path) !== rules) system().setFileRules(toNamespacedPath(path), rules);
}

/** A drive that keeps no rules must not keep the agent from serving its own user. */
function applyOrLog(entry: PathRules): void {
  try {
    apply(entry);
  } catch (error) {
    console.error(new Date(), `the access rules of ${entry.path} cannot be set:`, error);
  }
}

export function assertShareable(paths: HomePaths): void {
  const [other] = foreignEntries(paths);
  if (other === undefined) return;
  const cause = `${paths.root} also holds ${other}, so CmdWarden does not decide who may read it`;
  throw new CwError('CW_USAGE', cause, 'Move that out, or set CW_HOME to a folder of its own.');
}

/** `admitted` is unknown until the vault opens, and the programs stay as they were shared until then. */
export function protectHome(paths: HomePaths, admitted: string[] | undefined): void {
  const known = Object.values(SANDBOX_ACCOUNTS)
    .flat()
    .flatMap((name) => findAccount(name, true)?.sid ?? []);
  const { root, run, programs, address, published } = homeRules(paths, ownUser(), admitted ?? [], known);
  if (admitted?.length) for (const { path } of published) mkdirSync(path, { recursive: true });
  [run, address, ...published].forEach(applyOrLog);
  // A folder that the person also uses for other things is not CmdWarden's to close.
  if (foreignEntries(paths).length > 0) return;
  if (!admitted && attempt(() => rulesOf(paths.root))?.includes('D:P')) return;
  [root, ...programs].forEach(applyOrLog);

  watcher?.close();
  if (known.length + (admitted?.length ?? 0) === 0) return;
  // A file that is replaced loses its rules.
  watcher = watch(paths.root, { persistent: false }, (event, name) => {
    if (event === 'rename') programs.filter(({ path }) => basename(path) === name).forEach(applyOrLog);
  }).on('error', () => undefined);
}

export function shareFolder(path: string, sid: string): void {
  apply({ path, rules: readableBy(ownUser(), [sid]) });
}
