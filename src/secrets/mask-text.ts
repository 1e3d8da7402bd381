import type { Vault } from '../vault/vault';
import { type Found, replaceFound, ValueFinder } from './finder';
import { formsOf } from './forms';
import { maskFor } from './reference';

/** By the vault's finder of plain values, which is replaced whenever one of them changes. */
const finders = new WeakMap<ValueFinder, ValueFinder>();

function* allForms(vault: Vault): Iterable<[name: string, form: string]> {
  for (const [name, value] of vault.values())
    for (const form of Object.values(formsOf(value)).flat()) yield [name, form];
}

/** `base64` and `xxd` break their output into lines. */
function findAcrossLines(finder: ValueFinder, text: string): Found[] {
  const breaks = Array.from(text.matchAll(/[\r\n]/g), ({ index }) => index);
  let passed = 0;
  const inText = (at: number): number => {
    while ((breaks[passed] ?? Infinity) <= at + passed) passed++;
    return at + passed;
  };
  const found = breaks.length > 0 ? finder.find(text.replace(/[\r\n]/g, '')) : [];
  return found.map(({ start, end, name }) => ({ start: inText(start), end: inText(end - 1) + 1, name }));
}

/** Every value in the vault, logins too, in plain or encoded form. In order, and they may overlap. */
export function findValues(vault: Vault, text: string): Found[] {
  const finder = finders.get(vault.secrets()) ?? new ValueFinder(allForms(vault));
  finders.set(vault.secrets(), finder);
  const found = [...finder.find(text), ...findAcrossLines(finder, text)];
  return found.sort((one, other) => one.start - other.start || other.end - one.end);
}

/** The text with `[CmdWarden: NAME]` for each of those. */
export function maskText(vault: Vault, text: string): string {
  return replaceFound(text, findValues(vault, text), maskFor);
}
