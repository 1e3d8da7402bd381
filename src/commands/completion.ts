import { CwCommand, word } from '../cli/command';
import { completionScript, type Shell, SHELLS } from '../cli/completion';

export default class Completion extends CwCommand {
  static override summary = 'Print the tab completion script for a shell';
  static override enableJsonFlag = false;
  static override examples = [
    { description: 'bash, in ~/.bashrc:', command: 'eval "$(cw completion bash)"' },
    { description: 'zsh, in ~/.zshrc after compinit:', command: 'eval "$(cw completion zsh)"' },
    { description: 'fish, once:', command: 'cw completion fish > ~/.config/fish/completions/cw.fish' },
  ];
  static override args = { shell: word('The shell', SHELLS) };

  async run(): Promise<void> {
    const { args } = await this.parse(Completion);
    this.print(completionScript(args.shell as Shell, this.config));
  }
}
