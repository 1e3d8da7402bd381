import { parse as parseToml } from '@decimalturn/toml-patch';
import { beforeAll, expect, test } from '@jest/globals';
import { parse as parseYaml } from 'yaml';
import { codeGuardPlan } from '../../src/harnesses/codeguard';
import { findProfile } from '../../src/harnesses/lookup';
import { PROFILES } from '../../src/harnesses/profiles';
import { mcpSnippet } from '../../src/harnesses/snippet';
import { worlds } from '../rig';
import { REAL_HARNESSES } from '../rig/harnesses';

const startWorld = worlds('all');
let world;
beforeAll(async () => void (world = await startWorld()));

test('a profile says that it was run only if the full suite runs it', async () => {
  const listed = await world.cwJson('harness list');
  expect(listed).toHaveLength(15);
  expect(listed.filter(({ status }) => status === 'run').map(({ id }) => id)).toEqual(REAL_HARNESSES);
});

test('each name leads to its own profile, in any letter case', () => {
  for (const profile of PROFILES) {
    for (const name of [profile.id, ...profile.aliases]) expect(findProfile(name.toUpperCase())).toBe(profile);
  }
});

test.each(PROFILES.filter(({ mcp }) => mcp).map((profile) => [profile.id, profile]))(
  'the snippet for %s holds any text as it was given',
  (_id, profile) => {
    const server = { command: 'C:\\a "b"\\cw', args: ['yes', "it's\n[x]", '#1: ü'], env: { A: 'b=c', N: '1' } };
    const { format, snippet } = mcpSnippet(profile, server);
    const data = { json: JSON.parse, toml: parseToml, yaml: parseYaml }[format](snippet);
    const { command, args = [], env, environment } = profile.mcp.section.reduce((at, key) => at[key], data).cmdwarden;
    expect([[command, args].flat(), { ...(env ?? environment) }]).toEqual([
      [server.command, ...server.args],
      server.env,
    ]);
  },
);

test('cw harness mcp-snippet takes a command, arguments and variables', async () => {
  const line = 'cw harness mcp-snippet --command npx --arg -y --arg=cmdwarden --env A=b=c claude';
  expect(JSON.parse(await world.terminal.ok(line))).toEqual({
    mcpServers: { cmdwarden: { type: 'stdio', command: 'npx', args: ['-y', 'cmdwarden'], env: { A: 'b=c' } } },
  });
});

test('a CodeGuard plan names the route, or says that there is none', async () => {
  expect(await world.terminal.ok('cw harness codeguard-plan cursor')).toContain('.cursor/rules');
  expect(codeGuardPlan(findProfile('grok'))).toMatchObject({ route: null, steps: [] });
});

test.each([
  ['harness show nope', 'there is no harness named nope'],
  ['harness mcp-snippet omnigent', 'takes no MCP entry'],
  ['harness mcp-snippet codex --env A', 'NAME=VALUE'],
  ['hook install claude hermes', 'no hook for Hermes'],
  ['mcp install hermes', 'cw harness mcp-snippet hermes'],
  ['mcp install windsurf --project', 'Leave out --project'],
])('cw %s is refused, and changes nothing', async (line, message) => {
  const before = world.snapshot();
  expect(await world.terminal.sh(`cw ${line}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(world.snapshot()).toEqual(before);
});
