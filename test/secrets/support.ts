import { expect } from '@jest/globals';
import { PASSPHRASE } from '../rig';

export const VALUE = 'tok/9f+Xq "é"&Zr7=Lm2?>w~01234567890abcdefghijklmnopqrstuvwxyzABCDEF';
export const MASK = '[CmdWarden: A]';

export function save(world, words, value) {
  return world.terminal.ok(`cw save ${words}`, { input: value });
}

/** A home where nothing is hardened, with the secret A. The first save enrols the terminal. */
export async function withSecret(world) {
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await save(world, 'A', `${VALUE}\n`);
  return world;
}

export const failedWith = (code, words = '', status = expect.any(Number)) => ({
  status,
  stdout: '',
  stderr: expect.stringMatching(new RegExp(`^CmdWarden: ${code}: [^]*${words}`)),
});

/** Runs a script with its exact bytes, and without the quoting of a shell. */
export const node = (script) => [process.execPath, '-e', script];
