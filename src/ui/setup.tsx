import { Box, render, Text, useInput } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';
import { hint, paint } from '../cli/format';
import { printable } from '../diagnostics/printable';
import { taskLines } from '../setup/describe';
import type { Plan, Task } from '../setup/plan';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;

function Checklist({ plan, onEnd }: { plan: Plan; onEnd(chosen?: Task[]): void }): ReactElement {
  const { machine, tasks } = plan;
  const [cursor, setCursor] = useState(0);
  const [leftOut, setLeftOut] = useState<number[]>([]);
  useInput((input, key) => {
    if (key.return) onEnd(tasks.filter((_task, index) => !leftOut.includes(index)));
    else if (key.escape || input === 'q' || (key.ctrl && input === 'c')) onEnd();
    else if (key.upArrow || input === 'k') setCursor((at) => Math.max(at - 1, 0));
    else if (key.downArrow || input === 'j') setCursor((at) => Math.min(at + 1, tasks.length - 1));
    else if (input === ' ')
      setLeftOut((out) => (out.includes(cursor) ? out.filter((index) => index !== cursor) : [...out, cursor]));
  });
  const width = Math.max(0, ...tasks.map(({ name }) => name.length)) + 8;
  return (
    <Box flexDirection="column" gap={1}>
      <Text>{`${paint('bold', 'CmdWarden set-up')}  ${hint(machine)}`}</Text>
      <Box flexDirection="column">
        {tasks.map((task, index) => {
          const isOut = leftOut.includes(index);
          const label = `${index === cursor ? '❯' : ' '} [${isOut ? ' ' : 'x'}] ${task.name}`;
          return (
            <Box key={task.name}>
              <Box width={width} flexShrink={0}>
                <Text>{paint(index === cursor ? ['bold', 'cyan'] : 'bold', label)}</Text>
              </Box>
              <Box flexDirection="column">
                {taskLines(task).map(({ text, isProblem }) => (
                  <Text key={text}>
                    {isOut ? hint(text) : isProblem ? paint('yellow', printable(text)) : printable(text)}
                  </Text>
                ))}
              </Box>
            </Box>
          );
        })}
      </Box>
      <Box flexDirection="column">
        <Text>{hint('`cw uninstall` undoes it all.')}</Text>
        <Text>{hint('↑↓ move   Space leave out   Enter set up   Esc cancel')}</Text>
      </Box>
    </Box>
  );
}

function Progress({ name }: { name: string }): ReactElement {
  const [frame, setFrame] = useState(0);
  // Keys are taken, since an echoed Enter would leave a copy of this line behind.
  useInput((input, key) => key.ctrl && input === 'c' && process.kill(process.pid, 'SIGINT'));
  useEffect(() => {
    const timer = setInterval(() => setFrame((count) => count + 1), FRAME_MS);
    return () => clearInterval(timer);
  }, []);
  return <Text>{`${paint('cyan', SPINNER[frame % SPINNER.length] ?? '')} Setting up ${printable(name)}`}</Text>;
}

/** The tasks that the person kept, or undefined when they backed out. */
export async function chooseTasks(plan: Plan): Promise<Task[] | undefined> {
  let chosen: Task[] | undefined;
  const onEnd = (tasks?: Task[]): void => {
    chosen = tasks;
    screen.unmount();
  };
  const screen = render(<Checklist plan={plan} onEnd={onEnd} />, { exitOnCtrlC: false });
  await screen.waitUntilExit();
  return chosen;
}

/** Shows the step that `work` is on, and leaves nothing on the screen. */
export async function withProgress<T>(work: (onStep: (name: string) => void) => Promise<T>): Promise<T> {
  const screen = render(<Progress name="" />, { exitOnCtrlC: false });
  try {
    return await work((name) => screen.rerender(<Progress name={name} />));
  } finally {
    screen.clear();
    screen.unmount();
  }
}
