import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { packJsonSchema } from '../../src/classify/pack-schema';
import { checkedPack } from '../../src/packs/check';
import { parseHelp } from '../../src/packs/help';
import { stockFormat } from '../../src/packs/stock';

const pack = { version: 1, tool: 'forge', syntax: {}, flags: '', commands: { list: 'read' } };
const credential = { env: ['FORGE_TOKEN'], hosts: ['forge.example.com'], route: 'proxy' };
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test('shims/pack.schema.json is current (node scripts/pack-schema.mjs)', () => {
  expect(JSON.parse(read('shims/pack.schema.json'))).toEqual(packJsonSchema());
});

test('the manual names each field of a pack', () => {
  const { properties } = packJsonSchema() as never as Record<string, object>;
  const fields = Object.keys(properties).filter((name) => name !== '$schema');
  expect(fields.filter((name) => !read('docs/packs.md').includes(`| \`${name}\``))).toEqual([]);
});

test.each([
  [{ version: 2 }, 'version:'],
  [{ commands: undefined }, 'commands: is missing'],
  [{ comands: {} }, 'comands: is not a field'],
  [{ commands: { 'a b': 'reed' } }, 'commands["a b"]: must be a class'],
  [{ commands: { 'a,b': 'read' } }, 'commands["a,b"]: must list commands'],
  [{ commands: { a: 'read', 'b, a|x': 'local' } }, 'lists "a" a second time'],
  [{ commands: { a: { clas: 'read' } } }, 'commands.a.clas: is not a field'],
  [
    { commands: { a: { class: 'read', rules: [{ flag: 'force', class: 'write', why: 'x' }] } } },
    'commands.a.rules[0].flag',
  ],
  [{ rules: [{ operand: '(', class: 'write', why: 'x' }] }, 'rules[0].operand: is no regular expression'],
  [{ flags: '--force' }, 'flags: must list flags without dashes'],
  [{ tool: 'aws' }, 'tool: aws has a built-in pack'],
  [{ tool: 'cw' }, 'tool: is one of'],
  [{ tool: '../gh' }, 'tool: is no name'],
  [{ calls: ['git'] }, 'calls[0]: commands of git'],
  [{ credential: { ...credential, hosts: ['*.example.com'] } }, 'credential.hosts[0]'],
  [{ credential: { ...credential, env: ['LD_PRELOAD'] } }, 'credential.env[0]'],
  [{ examples: { "list 'a": 'read' } }, 'has a quote'],
])('%j is refused with its file and field', (change, message) => {
  const check = () => checkedPack('my.json', JSON.stringify({ ...pack, ...change }));
  expect(check).toThrow(/^my\.json: /);
  expect(check).toThrow(message);
});

test('comments and CRLF are read, and broken JSON names its line', () => {
  expect(checkedPack('a', `// Mine\r\n${JSON.stringify(pack)}\r\n`).tool).toBe('forge');
  expect(() => checkedPack('a.json', '{\n"tool" "x"}')).toThrow('a.json is not JSON: colon expected in line 2');
  expect(() => checkedPack('a.json', ' '.repeat(1 << 20))).toThrow('larger than');
});

test('help gives commands, aliases and flags', () => {
  const text =
    'Aliases:\n  repo, r\n\nCommands:\n  list  Lists\n        all of them\n\nFlags:\n  -f, --force   Force\n      --name string   A name';
  expect(parseHelp(['repo'], text)).toMatchObject({ commands: ['list'], aliases: ['r'], flags: ['force|f', 'name='] });
});

test.each([
  ['a.yml', '# c\nh:\n  t:\n  u: 1\n', '# c\nh:\n  t: "new"\n  u: 1\n'],
  ['a.yml', 'h:\n  t: # c\n', 'h:\n  t: "new" # c\n'],
  ['a.yml', 'x: 1 # c\n', 'x: 1 # c\nh:\n  t: new\n'],
  ['a.yml', 'h: {t: newer}', 'h: {t: newer}'],
  ['a.json', undefined, '{"h": {"t":"new"}}'],
])('a token goes back into %s holding %j', async (path, before, after) => {
  const format = stockFormat('forge', ['h'], { files: [], key: ['{host}', 't'] });
  const put = await format.put(path, before, [{ host: 'h', secret: 'new' }], {});
  expect(path.endsWith('json') ? JSON.parse(put) : put).toEqual(path.endsWith('json') ? JSON.parse(after) : after);
});
