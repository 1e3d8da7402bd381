import type { InstallReport } from '../../harnesses/install';
import { HARNESS_NAMES, InstallCommand, PROJECT_FLAG } from '../../harnesses/install-command';

export default class McpUninstall extends InstallCommand {
  static override summary = "Take CmdWarden's MCP server out of a harness";
  static override examples = ['cw mcp uninstall claude'];
  static override strict = false;
  static override args = HARNESS_NAMES;
  static override flags = PROJECT_FLAG;

  async run(): Promise<InstallReport> {
    const { argv, flags } = await this.parse(McpUninstall);
    const { mcpParts, removeParts } = await import('../../harnesses/install');
    const parts = mcpParts(this.context, argv as string[], flags.project);
    return this.show(removeParts(this.context, parts), 'install');
  }
}
