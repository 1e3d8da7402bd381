import { join } from 'node:path';
import type { Launcher } from '../../src/demo/launcher/launcher';
import { findIn } from '../../src/demo/launcher/running';
import { waitFor } from '../../src/demo/wait';
import type { World } from './world';

interface ScreenOptions {
  /** The launcher whose key commands in the pane get. With null they run right under the tmux server. */
  as?: Launcher | null;
  shell?: string[];
  columns?: number;
  rows?: number;
}

/** A card takes faster presses for a key that is held down, and ignores them. */
const KEY_GAP_MS = 400;

let opened = 0;

/** A real terminal: one tmux pane, with an interactive shell, on a server and socket of its own. */
export class Screen {
  readonly socket: string;

  private constructor(private readonly world: World) {
    this.socket = join(world.env.TMPDIR!, `tmux-${++opened}`);
  }

  static async open(world: World, options: ScreenOptions = {}) {
    const { as = world.terminal, shell = ['bash', '--norc', '--noprofile'], columns = 120, rows = 50 } = options;
    const screen = new Screen(world);
    const command = as ? [process.execPath, as.script, ...shell] : ['env', ...shell];
    await screen.tmux('-f', '/dev/null', 'new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, ...command);
    await screen.waitFor(/\S/);
    return screen;
  }

  tmux(...args: string[]) {
    return this.world.system.ok(['tmux', '-u', '-S', this.socket, ...args], { env: { PS1: '$ ' } });
  }

  /** Keys by tmux's names: `Enter`, `Escape`, `C-c`, `a`. */
  async press(...keys: string[]) {
    await this.tmux('send-keys', ...keys);
  }

  /** Types a line and presses Enter. */
  async type(line: string) {
    await this.tmux('send-keys', '-l', '--', line);
    await this.press('Enter');
  }

  /** The pane and what scrolled out of it, with wrapped lines joined. */
  text({ colours = false } = {}) {
    return this.tmux('capture-pane', '-p', '-J', '-S', '-', ...(colours ? ['-e'] : []));
  }

  /** Gives the match and its groups. What was typed is on the screen too. */
  waitFor(pattern: string | RegExp, beforeEachLook = async () => {}) {
    let text = '';
    return waitFor(
      () => `${pattern} on this screen:\n${text}`,
      async () => {
        await beforeEachLook();
        return findIn((text = await this.text()), pattern);
      },
    );
  }

  /** For a card, which ignores keys at first. Spare presses reach whatever reads the terminal next. */
  pressUntil(key: string, pattern: string | RegExp) {
    let pressedAt = 0;
    return this.waitFor(pattern, async () => {
      if (Date.now() - pressedAt < KEY_GAP_MS) return;
      await this.press(key);
      pressedAt = Date.now();
    });
  }
}
