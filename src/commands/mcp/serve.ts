import { CwCommand } from '../../cli/command';

export default class McpServe extends CwCommand {
  static override summary = "Serve CmdWarden's MCP tools on standard input and output";
  static override description = 'A harness starts this itself, once `cw mcp install` has added it.';
  static override enableJsonFlag = false;

  async run(): Promise<void> {
    await this.parse(McpServe);
    const { serve } = await import('../../mcp/server');
    await serve(this.paths, this.config.version);
  }
}
