import { type ChildProcess, execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Environment } from '../../classify/types';
import { attempt } from '../../diagnostics/error';
import { CHOICE_LABELS, offeredChoices } from '../../gate/describe';
import { GUARD_MS } from '../../gate/key-guard';
import type { Card } from '../../gate/types';
import { programsOnPath } from '../../harden/find-tool';
import type { DialogOutcome as Outcome } from '../desktop-types';
import { dialogText, outcomeOfButton } from '../dialog-text';

const TEXT_COLUMNS = 76;
const MAX_SHOWINGS = 5;
const POLL_MS = 25;

function findZenity(env: Environment): string | undefined {
  return env.DISPLAY || env.WAYLAND_DISPLAY ? programsOnPath('zenity', env.PATH)[0] : undefined;
}

export function canShowDialog(env: Environment): boolean {
  return findZenity(env) !== undefined;
}

async function zenityArguments(card: Card): Promise<string[]> {
  return [
    '--question',
    '--switch',
    '--no-markup',
    '--no-wrap',
    '--title=CmdWarden',
    `--text=${await dialogText(card, TEXT_COLUMNS)}`,
    ...offeredChoices(card).map((choice) => `--extra-button=${CHOICE_LABELS[choice]}`),
  ];
}

/**
 * zenity does not say when its window appears, and may take seconds to get there. It loads a font just before, so that
 * moment counts; until then, its start does. Returns a function that stops watching and gives the time on screen.
 */
function timeOnScreen(zenity: ChildProcess): () => number {
  let appeared = performance.now();
  const poll = setInterval(() => {
    if (!/\.(ttf|ttc|otf)$/im.test(attempt(() => readFileSync(`/proc/${zenity.pid}/maps`, 'utf8')) ?? '')) return;
    appeared = performance.now();
    clearInterval(poll);
  }, POLL_MS);
  return () => {
    clearInterval(poll);
    return performance.now() - appeared;
  };
}

/** With `--switch`, a button prints its label. Escape and a missing display both exit 1 and print none. */
function outcomeOf(card: Card, status: number | null, stdout: string, stderr: string): Outcome {
  if (status !== 1 || /open display/i.test(stderr)) return 'unavailable';
  return outcomeOfButton(card, stdout.trim());
}

/** Aborting closes the dialog, which then counts as dismissed. */
export async function showDialog(card: Card, env: Environment, signal: AbortSignal): Promise<Outcome> {
  const program = findZenity(env);
  if (!program) return 'unavailable';
  const args = await zenityArguments(card);
  // In any other locale zenity refuses text beyond ASCII, or words its errors differently.
  const options = { env: { ...env, LC_ALL: 'C.UTF-8', LANGUAGE: '' }, signal, killSignal: 'SIGKILL' } as const;
  for (let showing = 0; showing < MAX_SHOWINGS && !signal.aborted; showing++) {
    const [outcome, shownMs] = await new Promise<[Outcome, number]>((resolve) => {
      const zenity = execFile(program, args, options, (_error, stdout, stderr) =>
        resolve([outcomeOf(card, zenity.exitCode, stdout, stderr), stopClock()]),
      );
      const stopClock = timeOnScreen(zenity);
    });
    if (!signal.aborted && (outcome === 'unavailable' || shownMs >= GUARD_MS)) return outcome;
  }
  return 'dismissed';
}
