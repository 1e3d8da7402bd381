import { outputOf } from '../../src/common/run-program';
import { CwError } from '../../src/diagnostics/error';
import { programsOnPath } from '../../src/harden/find-tool';
import type { Step } from '../../src/hook/shell-line';
import { type Typing, typingsIn } from '../../src/hook/tmux-line';
import type { Call } from '../call';

const MAX_LOOKS = 20;
const FIX =
  'Start a session of your own with `tmux new-session -d -s NAME` and type there, or ask the person to run it. ' +
  'Do not work around the gate.';

/** Whether the pane is in a session that a person is or was attached to. Undefined when there is no such pane. */
async function isPersons({ agent }: Call, { server, target, step }: Typing): Promise<boolean | undefined> {
  // Never the caller's PATH: the agent would run a program of the harness's choice.
  const [tmux] = programsOnPath('tmux', agent.desktop.dialogEnv.PATH);
  const { TMUX, TMUX_PANE, TMUX_TMPDIR } = step.env;
  const format = '#{pane_pid} #{session_attached} #{session_last_attached}';
  const args = ['-N', ...server, 'list-panes', ...(target ? ['-t', target] : []), '-F', format];
  const output = tmux && (await outputOf(tmux, args, { env: { TMUX, TMUX_PANE, TMUX_TMPDIR }, cwd: step.cwd }));
  if (!output) return undefined;
  const [pane = 0, attached, lastAttached] = output.split(/\s/, 3).map(Number);
  if (attached || lastAttached) return true;
  const started = await agent.launchers.identifyThroughTmux(pane, {}).catch(() => undefined);
  return started?.launcher.kind === 'terminal';
}

/** What is typed into the person's session runs as the person. A harness may drive sessions of its own. */
export async function typingRefusal(call: Call, steps: Step[]): Promise<CwError | undefined> {
  for (const typing of typingsIn(steps).slice(0, MAX_LOOKS)) {
    const found = await isPersons(call, typing);
    if (found === false || (typing.isNew && (!found || !typing.target))) continue;
    const whose = found ? "the person's tmux session" : "a tmux session that may be the person's";
    return new CwError('CW_POLICY', `this would type into ${whose}`, FIX);
  }
  return undefined;
}
