import type { CommandContext } from '../cli/context';
import { storeOf } from '../harden/stores';
import { type Finding, type HardenedTools, warning } from './finding';
import { checkStock } from './login-checks';

/** Logins that have come back into a hardened tool's own store, and those that CmdWarden cannot hold. */
export async function checkStore(context: CommandContext, tool: string, tools: HardenedTools): Promise<Finding[]> {
  const exposed = await (await storeOf(tool))?.exposed?.(context);
  if (!exposed) return [];
  const stock = checkStock(tool, exposed.logins, tools[tool]?.keepLogin ?? false, context);
  const warnings = exposed.warnings.map((message) =>
    warning('logins', message.replace(/\.$/, ''), 'See docs/tools.md.'),
  );
  return [...stock.filter(({ status }) => status !== 'ok' || warnings.length === 0), ...warnings];
}
