import type { InstallReport } from '../../harnesses/install';
import { HARNESS_NAMES, InstallCommand, PROJECT_FLAG } from '../../harnesses/install-command';

export default class McpInstall extends InstallCommand {
  static override summary = "Add CmdWarden's MCP server to a harness";
  static override examples = ['cw mcp install claude', 'cw mcp install cursor --project'];
  static override strict = false;
  static override args = HARNESS_NAMES;
  static override flags = PROJECT_FLAG;

  async run(): Promise<InstallReport> {
    const { argv, flags } = await this.parse(McpInstall);
    const { installParts, mcpParts } = await import('../../harnesses/install');
    const parts = mcpParts(this.context, argv as string[], flags.project);
    return this.show(installParts(this.context, parts), 'uninstall');
  }
}
