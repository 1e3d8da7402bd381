import { existsSync, rmdirSync } from 'node:fs';
import { basename } from 'node:path';
import { tilde } from '../common/user-files';
import { removeApplication } from '../console/application';
import { removeMenuEntry } from '../console/menu-entry';
import { removeStartMenuEntry } from '../console/start-menu';
import { attempt } from '../diagnostics/error';
import { importsIn } from '../env/record';
import { returnToSandboxes } from '../harnesses/install';
import { formerHelpers } from '../logins/git-helpers';
import { loginName, vaultLogins } from '../logins/login-list';
import { isWindows } from '../platform/choose';
import { files, shimFile } from '../platform/files';
import { removeCreatedFolders } from './blocks';
import { gitNeedsGh, removeHelperBlock } from './git-block';
import { type Journal, openJournal } from './journal';
import { forgetOriginals } from './originals';
import { shimsOf, syncLaunchFile } from './runtime';
import { removeShimsFromPath } from './shell-path';
import { checkedTools, storeOf } from './stores';
import type { HardenContext, HardenReport } from './types';

/** The logins go back first, and leave the vault last. The journal forgets the tool only when all is done. */
async function unhardenTool(
  context: HardenContext,
  tool: string,
  journal: Journal,
  report: HardenReport,
): Promise<void> {
  const { paths, vault, env } = context;
  const homeless = (await (await storeOf(tool))?.restore(context, report)) ?? [];
  if (tool === 'git') {
    const ghStays = journal.data.tools.gh?.keepLogin === false;
    const why = ghStays && gitNeedsGh(formerHelpers(vault), vaultLogins(vault, 'gh'), env);
    if (why)
      report.warnings.push(`gh is still hardened, and ${why}. Run \`cw unharden gh\` too, or \`cw harden git\`.`);
    removeHelperBlock(context, journal, report);
  }
  if (tool === 'ssh') (await import('../ssh/install')).removeAgent(context, journal, report);
  returnToSandboxes(context, tool, report);
  const needed = shimsOf(Object.keys(context.pins()).filter((other) => other !== tool));
  for (const name of shimsOf([tool])) if (!needed.includes(name)) files.removeShim(paths, shimFile(paths, name));
  context.setPin(tool, undefined);
  syncLaunchFile(paths, context.pins());
  forgetOriginals(vault, tool);
  vault.replaceLogins(tool, homeless);
  journal.record(({ tools }) => delete tools[tool]);
  report.changes.push(`removed the shim and the pin of ${tool}`);
  for (const login of homeless) {
    report.warnings.push(
      `${tool} has no store for ${loginName(login)}, so it stays in the vault for the next \`cw harden ${tool}\`.`,
    );
  }
}

function removeSharedParts(context: HardenContext, journal: Journal, report: HardenReport): void {
  const { paths, env } = context;
  removeHelperBlock(context, journal, report);
  removeShimsFromPath(context, journal, report);
  report.changes.push(...removeMenuEntry(paths, env, journal));
  report.changes.push(...removeStartMenuEntry(journal));
  report.changes.push(...removeApplication(env, journal));
  removeCreatedFolders(journal);
  if (!existsSync(paths.bin)) return;
  // Harnesses' hooks, MCP entries and the login entry start this `cw`.
  const wrapsServers = Object.values(importsIn(context.vault)).some(({ format }) => format === 'harness-config');
  const kept = wrapsServers || journal.data.loginFiles || existsSync(paths.harnessFiles) ? 'cw' : undefined;
  for (const name of shimsOf(report.tools).filter((each) => each !== kept)) {
    files.removeShim(paths, shimFile(paths, name));
  }
  attempt(() => rmdirSync(paths.bin));
  report.changes.push(
    `${tilde(paths.root, env)} keeps the vault, policy, audit log and runtime; after \`cw agent stop\` it can be deleted`,
  );
}

export async function unharden(context: HardenContext, tools: string[]): Promise<HardenReport> {
  const report: HardenReport = { tools: checkedTools(tools), changes: [], warnings: [], next: [] };
  const journal = openJournal(context.paths, context.vault);
  const hardened = (): string[] => Object.keys({ ...journal.data.tools, ...context.pins() });
  for (const tool of report.tools) {
    if (hardened().includes(tool)) await unhardenTool(context, tool, journal, report);
    else report.warnings.push(`${tool} is not hardened.`);
  }
  if (hardened().length === 0) removeSharedParts(context, journal, report);
  // bash and zsh remember where they found a command.
  if (report.changes.length > 0 && !isWindows && basename(context.env.SHELL ?? '') !== 'fish')
    report.next.push('hash -r');
  return report;
}
