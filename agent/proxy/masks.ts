import { toRaw } from '../../src/common/user-files';
import { MIN_SECRET_LENGTH } from '../../src/secrets/finder';
import { formsOf } from '../../src/secrets/forms';
import { referenceTo } from '../../src/secrets/reference';
import type { Vault } from '../../src/vault/vault';
import { type Disguises, replacementsOf } from '../broker/echoes';
import type { Replacement } from '../broker/mask';

/** What to hide in an answer's head, which has one character for each byte, and in its body. */
export interface Masks {
  disguises: Disguises;
  replacements: Replacement[];
}

const MAX_REMEMBERED = 16;
const NAMED_ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** How template engines write " and '. */
const QUOTE_ENTITIES = [
  ['"', "'"],
  ['&quot;', "'"],
  ['&quot;', '&#39;'],
  ['&quot;', '&#039;'],
  ['&quot;', '&#x27;'],
  ['&#34;', '&#39;'],
] as const;

/** By host, then by value, the latest last. They go with the open vault. */
const sent = new WeakMap<Vault, Map<string, Map<string, Masks>>>();

/** A form that rejects a sign-in often comes back with the password in it. */
function htmlForms(value: string): string[] {
  const text = value.replace(/[&<>]/g, (mark) => NAMED_ENTITIES[mark] ?? mark);
  return QUOTE_ENTITIES.map(([double, single]) => text.replaceAll('"', double).replaceAll("'", single));
}

/** The placeholder stands in for the value, so that a link or a form that echoes it still works. */
function masksOf(name: string, value: string): Masks {
  const forms = Object.values(formsOf(value)).flat();
  const all = [...new Set([...forms, ...(forms.length > 0 ? htmlForms(value) : [])])];
  const disguises: Disguises = all
    .sort((one, other) => other.length - one.length)
    .map((form) => [form, referenceTo(name)]);
  return { disguises: disguises.map(([real, shown]) => [toRaw(real), shown]), replacements: replacementsOf(disguises) };
}

/**
 * For the answer to a request with these values, by name. A server can keep a value and show it on a later page, so
 * what went to a host stays hidden in its other answers. A short value would hide ordinary words there.
 */
export function answerMasks(vault: Vault | undefined, host: string, values: [string, string][]): Masks | undefined {
  if (!vault) return undefined;
  const hosts = sent.get(vault) ?? new Map<string, Map<string, Masks>>();
  const known = hosts.get(host) ?? new Map<string, Masks>();
  const current = values.map(([name, value]) => {
    const masks = known.get(value) ?? masksOf(name, value);
    known.delete(value);
    if (value.length >= MIN_SECRET_LENGTH) sent.set(vault, hosts.set(host, known.set(value, masks)));
    return masks;
  });
  for (const value of [...known.keys()].slice(0, -MAX_REMEMBERED)) known.delete(value);
  const all = [...new Set([...current, ...known.values()])];
  if (all.length <= 1) return all[0];
  return {
    disguises: all.flatMap(({ disguises }) => disguises).sort(([one], [other]) => other.length - one.length),
    replacements: all.flatMap(({ replacements }) => replacements),
  };
}
