import { emitKeypressEvents, type Key } from 'node:readline';

const INTERRUPTED_EXIT = 130;
const [PASTE_ON, PASTE_OFF] = ['\x1b[?2004h', '\x1b[?2004l'];
/** Where a terminal does not mark a paste, a line ending that more text follows this soon is not the Enter key. */
const PASTE_GAP_MS = 60;

/** A hidden prompt that takes a paste of many lines whole. A one-line prompt would hand the rest to the shell. */
export function askValue(message: string): Promise<string> {
  const { stdin, stderr } = process;
  let typed: string[] = [];
  let [isPasting, afterReturn] = [false, false];
  let timer: NodeJS.Timeout | undefined;
  emitKeypressEvents(stdin);
  stdin.setRawMode(true);
  stderr.write(`${PASTE_ON}${message} `);
  return new Promise((resolve) => {
    const leave = (): void => {
      stdin.off('keypress', onKey).setRawMode(false).pause();
      stderr.write(`${PASTE_OFF}\n`);
    };
    const submit = (): void => {
      const value = typed.join('').replace(/\n+$/, '');
      if (value === '') return void (typed = []);
      leave();
      resolve(value);
    };
    const onKey = (text: string | undefined, { name, ctrl }: Key): void => {
      const endsReturn = afterReturn && name === 'enter';
      afterReturn = name === 'return';
      if (endsReturn) return;
      clearTimeout(timer);
      if (name === 'paste-start' || name === 'paste-end') isPasting = name === 'paste-start';
      else if (name === 'return' || name === 'enter') {
        typed.push('\n');
        if (!isPasting) timer = setTimeout(submit, PASTE_GAP_MS);
      } else if (isPasting || (!ctrl && name !== 'backspace')) typed.push(...(text ?? ''));
      else if (name === 'backspace') typed.pop();
      else if (name === 'u') typed = [];
      else if (name === 'd' && typed.length > 0) submit();
      else if (name === 'c' || name === 'd') {
        leave();
        process.exit(INTERRUPTED_EXIT);
      }
    };
    stdin.on('keypress', onKey).resume();
  });
}
