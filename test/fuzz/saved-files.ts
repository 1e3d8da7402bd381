import { chmodSync, mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { scratch, script } from '../harden/scratch';

/** A few of these lines, with blank ones and comments among them. */
export const lines = (...choices) =>
  fc
    .array(fc.constantFrom(...choices, '', '# café'), { maxLength: 4 })
    .map((all) => all.map((line) => `${line}\n`).join(''));

/** A file as some editor or dotfile manager left it. */
export const saved = (text, { bom = true } = {}) =>
  fc.record({
    text,
    crlf: fc.boolean(),
    bom: bom ? fc.boolean() : fc.constant(false),
    lastBreak: fc.boolean(),
    mode: fc.constantFrom(0o600, 0o644, 0o664),
    linked: fc.boolean(),
  });
const bytesOf = ({ text, crlf, bom, lastBreak }) =>
  (bom ? '\uFEFF' : '') + (lastBreak ? text : text.replace(/\n$/, '')).replaceAll('\n', crlf ? '\r\n' : '\n');

/** A scratch home with those files, and a stand-in for each tool, since hashing a real one would be most of the time. */
export function homeWith(files, tools, env) {
  const contents = Object.entries(files).map(([name, file]) => [name, bytesOf(file)]);
  const home = scratch(Object.fromEntries(contents), { env, gh: null });
  for (const tool of tools) script(`${home.programs}/${tool}`, `echo ${tool} version 2.102.0`);
  for (const [name, { mode, linked }] of Object.entries(files)) {
    chmodSync(home.at(name), mode);
    if (!linked) continue;
    const kept = home.at(`dotfiles/${name}`);
    mkdirSync(dirname(kept), { recursive: true });
    renameSync(home.at(name), kept);
    symlinkSync(kept, home.at(name));
  }
  return home;
}
