import {
  chmodSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse as parseToml } from '@decimalturn/toml-patch';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { addPart, removePart } from '../../src/harnesses/config/edit';
import { profileNamed } from '../../src/harnesses/lookup';
import { hookPart, mcpPart, sandboxPart } from '../../src/harnesses/parts';
import { PROFILES } from '../../src/harnesses/profiles';
import { homePaths } from '../../src/home/paths';
import { snapshot } from '../rig/files';

let root, place;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'cw-files-'));
  mkdirSync(join(root, 'home'));
  place = { paths: homePaths(join(root, "it's a home")), env: { HOME: join(root, 'home') } };
  write(join(place.paths.bin, 'cw'), '');
});
afterEach(() => rmSync(root, { recursive: true }));

function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}
const read = ({ file }) => readFileSync(file, 'utf8');
const data = (part) => JSON.parse(JSON.stringify(parseJsonc(read(part).replace(/^\uFEFF/, ''))));
const add = (part) => addPart(place.paths, part);
const remove = (part) => removePart(place.paths, part);
const hook = (name) => hookPart(profileNamed(name), place);
const mcp = (name) => mcpPart(profileNamed(name), place);
const home = () => snapshot(place.env.HOME, () => true);

test('every part installs once, and leaves nothing behind in either order', () => {
  const parts = PROFILES.filter((profile) => profile.hook).flatMap((profile) => [
    hookPart(profile, place),
    mcpPart(profile, place),
    ...(profile.mcp.project ? [mcpPart(profile, place, place.env.HOME + '/project')] : []),
    ...[sandboxPart(profile, place, ['gh', 'git']) ?? []].flat(),
  ]);
  expect(parts).toHaveLength(28);
  const before = home();
  for (const order of [parts, parts.toReversed()]) {
    expect(parts.filter((part) => !add(part))).toEqual([]);
    const installed = home();
    expect(parts.filter(add)).toEqual([]);
    expect(home()).toEqual(installed);
    expect(order.filter((part) => !remove(part))).toEqual([]);
    expect(home()).toEqual(before);
  }
});

describe.each(
  Object.entries({
    empty: '',
    'only a comment': '// nothing yet',
    'an empty object': '{}',
    'an empty object over lines': '{\n\n}\n',
    'an object with only a comment': '{"mcpServers": { /* none */ }}',
    'one line': '{"theme":"dark","hooks":{"BeforeTool":[]}}',
    'CRLF, a BOM and tabs': '\uFEFF{\r\n\t"theme": "dunkel ü",\r\n\t"mcpServers": { }\r\n}\r\n',
    'comments and trailing commas':
      '// mine\n{\n  /* a */ "theme": "dark", // why\n  "hooks": {\n    // none\n  },\n}\n// end',
    'a comment after the last member': '{\n    "url": "http://x" // why\n}',
    'a key that is there twice': '{\n  "hooks": {},\n  "hooks": { "Other": [] }\n}\n',
    "other people's entries": JSON.stringify(
      {
        hooks: { BeforeTool: [{ matcher: 'x', hooks: [{ type: 'command', command: 'mine' }] }, null] },
        mcpServers: { theirs: { command: 'theirs' } },
      },
      null,
      4,
    ),
  }),
)('a JSON file with %s', (_name, original) => {
  test('keeps all of its text, and comes back byte for byte', () => {
    const parts = [hook('gemini'), mcp('gemini')];
    write(parts[0].file, original);
    for (const order of [parts, parts.toReversed()]) {
      parts.forEach(add);
      const text = read(parts[0]);
      expect(data(parts[0]).hooks.BeforeTool.at(-1).hooks[0].command).toContain('hook run gemini');
      expect(data(parts[0]).mcpServers.cmdwarden.args).toEqual(['mcp', 'serve']);
      expect([...text].reduce((rest, letter) => (rest[0] === letter ? rest.slice(1) : rest), original)).toBe('');
      expect(text).not.toMatch(original.includes('\r') ? /[^\r]\n/ : /\r/);
      order.forEach(remove);
      expect(read(parts[0])).toBe(original);
    }
  });
});

test('any JSON settings keep their data, and come back byte for byte', () => {
  const part = hook('cursor');
  const settings = fc.dictionary(fc.stringMatching(/^[a-g]{1,4}$/), fc.jsonValue({ maxDepth: 2 }));
  fc.assert(
    fc.property(settings, fc.constantFrom('', '\t', '  '), (value, indent) => {
      const original = JSON.stringify(value, null, indent);
      write(part.file, original);
      add(part);
      expect(JSON.parse(read(part))).toEqual({ ...JSON.parse(original), version: 1, hooks: expect.anything() });
      remove(part);
      expect(read(part)).toBe(original);
    }),
    { numRuns: 40 },
  );
});

test('what others added since, even inside its group, stays', () => {
  const part = hook('claude');
  add(part);
  const settings = data(part);
  settings.hooks.PreToolUse[0].hooks.push({ command: 'mine' });
  settings.hooks.PostToolUse[0].hooks[0].timeout = 3;
  write(part.file, JSON.stringify({ ...settings, model: 'big' }, null, 2));
  expect(add(part)).toBe(false);
  remove(part);
  const kept = { PreToolUse: [{ matcher: 'Bash|Read|Grep', hooks: [{ command: 'mine' }] }] };
  expect(JSON.parse(read(part))).toEqual({ hooks: kept, model: 'big' });
});

test("a hook comes out without the journal, and another home's stays", () => {
  const other = { ...place, paths: homePaths(join(root, 'other')) };
  addPart(other.paths, hookPart(profileNamed('cursor'), other));
  const before = read(hook('cursor'));
  add(hook('cursor'));
  rmSync(place.paths.harnessFiles);
  remove(hook('cursor'));
  expect(read(hook('cursor'))).toBe(before);
});

test("the person's own entry is kept, one of a moved home is renewed, and the journal copies no secret", () => {
  const part = mcp('cursor');
  const own = JSON.stringify({ mcpServers: { cmdwarden: { command: 'other' }, x: { env: { KEY: 'sk-private' } } } });
  write(part.file, own);
  expect([add(part), remove(part), read(part)]).toEqual([false, false, own]);
  write(part.file, own.replace('"other"', '"/gone/cw","args":["mcp","serve"]'));
  add(part);
  expect(data(part).mcpServers.cmdwarden.command).toBe(join(place.paths.bin, 'cw'));
  expect(readFileSync(place.paths.harnessFiles, 'utf8')).not.toContain('sk-private');
});

test.each([
  '',
  'model = "x"',
  '# mine\r\nmodel = "x" # why\r\n\r\n[mcp_servers.theirs]\r\ncommand = "t"\r\n',
  '\uFEFF[mcp_servers]\nsince = 1979-05-27T07:32:00Z\n',
  'mcp_servers = { theirs = { command = "t" } }\n',
])('the TOML file %j comes back byte for byte', (original) => {
  const part = mcp('codex');
  write(part.file, original);
  expect([add(part), add(part)]).toEqual([true, false]);
  expect(parseToml(read(part).replace('\uFEFF', '')).mcp_servers.cmdwarden.args).toEqual(['mcp', 'serve']);
  expect(read(part)).not.toMatch(original.includes('\r') ? /[^\r]\n/ : /\r/);
  remove(part);
  expect(read(part)).toBe(original);
});

test.each(['\n[projects."/a"]\ntrust_level = "trusted"\n', 'startup_timeout_sec = 20\n\n[tui]\nbell = true\n'])(
  'TOML that was added after the table keeps its meaning: %j',
  (added) => {
    const part = mcp('codex');
    write(part.file, '# mine\n[first]\nkey = 1');
    add(part);
    write(part.file, read(part) + added);
    const { mcp_servers: _ours, ...theirs } = JSON.parse(JSON.stringify(parseToml(read(part))));
    remove(part);
    expect({ ...parseToml(read(part)), mcp_servers: undefined }).toEqual(theirs);
    expect(read(part)).toMatch(/^# mine\n/);
    expect(read(part)).not.toContain('cmdwarden');
  },
);

test.each([
  ['cut short', () => hook('claude'), '{\n "hooks": {', /line 2 is not valid JSON/],
  ['a list', () => hook('claude'), '[]', /top level is not an object/],
  ['of another shape', () => hook('claude'), '{"hooks":{"PreToolUse":{}}}', /hooks.PreToolUse is not an array/],
  ['UTF-16', () => hook('claude'), Buffer.from('\uFEFF{}', 'utf16le'), /not UTF-8/],
  ['nested without end', () => hook('claude'), '['.repeat(200_000), /cannot be edited/],
  ['not TOML', () => mcp('codex'), 'a = 1\nkey = "sk-private', /line 2 is not valid TOML$/],
  ["someone else's plugin", () => hook('opencode'), 'export {};', /not written by CmdWarden/],
])('a file that is %s is named and left alone', (_name, partOf, content, why) => {
  const part = partOf();
  write(part.file, content);
  const before = home();
  expect(() => add(part)).toThrow(why);
  expect(() => add(part)).toThrow(part.file);
  expect(home()).toEqual(before);
});

test('a link and a mode are kept, and a read-only file is left alone', () => {
  const part = hook('claude');
  const target = join(root, 'dotfiles/settings.json');
  write(target, '{}\n');
  mkdirSync(dirname(part.file));
  symlinkSync(target, part.file);
  chmodSync(target, 0o444);
  expect(() => add(part)).toThrow('read-only');
  chmodSync(target, 0o640);
  add(part);
  expect([lstatSync(part.file).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o640]);
  expect(readFileSync(target, 'utf8')).toContain('hook run');
});

test("a harness's own variable moves its files", () => {
  place.env = { ...place.env, CLAUDE_CONFIG_DIR: '/c', CODEX_HOME: '/x', XDG_CONFIG_HOME: '/d' };
  expect([hook('claude'), mcp('claude'), mcp('codex'), mcp('opencode')].map(({ file }) => file)).toEqual([
    '/c/settings.json',
    '/c/.claude.json',
    '/x/config.toml',
    '/d/opencode/opencode.json',
  ]);
});
