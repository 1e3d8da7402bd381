import { beforeAll, expect, test } from '@jest/globals';
import { worlds } from '../rig';

const TOKEN = 'forge-made-up-0123456789';
const STOCK = `\uFEFF{\r\n  "theme": "é",\r\n  "auth": { "token": "${TOKEN}" }\r\n}\r\n`;
const FORGE = `#!/bin/sh
case "$*" in
  --help) printf 'Available Commands:\\n  change   Changes\\n  version  Its version\\n' ;;
  'change --help') printf 'Commands:\\n  list  List\\n  delete  Delete\\n  frob  Frob\\n' ;;
  'change list --echo') echo "$FORGE_TOKEN" ;;
  *--help) echo "Usage: forge $1 $2" ;;
  *) echo "$* with \${#FORGE_TOKEN} letters, editor \${EDITOR:-none}" ;;
esac
`;
const credential = {
  env: ['FORGE_TOKEN'],
  hosts: ['forge.example.com'],
  stock: { files: ['~/.forge.json'], key: ['auth', 'token'] },
  route: 'none',
};

const startWorld = worlds('all');
let world, harness, pack;
const write = (changes, file = 'forge.pack.json') => world.write(file, JSON.stringify({ ...pack, ...changes }));
const classOf = async (command) => (await world.terminal.ok(`cw explain --json -- ${command}`).then(JSON.parse)).class;

beforeAll(async () => {
  world = await startWorld();
  world.write('tools/forge', FORGE, 0o755);
  world.write('.forge.json', STOCK);
  world.env.PATH = `${world.path('tools')}:${world.env.PATH}`;
  await world.harden();
  harness = await world.enroll(world.harness());
  await world.terminal.ok('cw pack new forge');
  pack = { ...JSON.parse(world.read('forge.pack.json')), credential };
});

test('a draft classes what the help lists, passes its examples, and is never overwritten', async () => {
  expect(pack.commands).toEqual({
    'change delete': 'destructive *',
    'change frob': 'unknown *',
    'change list': 'read *',
    version: 'local *',
  });
  expect(await world.terminal.ok('cw pack test')).toContain('3 examples, all right');
  expect((await world.terminal.sh('cw pack new forge')).stderr).toContain('CW_EXISTS');
});

test('a wrong example fails the test, and an invalid pack is not added', async () => {
  write({ examples: { 'change delete 1': 'read' } }, 'wrong.json');
  const tested = await world.terminal.sh('cw pack test wrong.json');
  expect([tested.status, tested.stdout]).toEqual([1, expect.stringContaining('is destructive, not read')]);
  write({ commands: { list: { class: 'reed' } } }, 'broken.json');
  expect((await world.terminal.sh('cw pack add broken.json')).stderr).toContain('broken.json: commands.list.class');
  expect(await classOf('forge change list')).toBe('unknown');
  expect(await classOf('gh pr list')).toBe('read');
});

test('a harness cannot add a pack unasked, nor swap it after the approval', async () => {
  write({});
  expect((await harness.sh('cw pack add forge')).status).toBe(77);
  const [{ id }] = await world.cwJson('requests');
  await world.terminal.ok(`cw approve ${id}`);
  write({ credential: { ...credential, hosts: ['other.example.com'] } });
  expect((await harness.sh('cw pack add forge')).status).toBe(77);
  write({});
  await harness.ok('cw pack add forge');
  expect(await classOf('forge change list')).toBe('read');
});

test('a tool that cannot be routed gets its token only for an allowed command', async () => {
  await world.terminal.ok('cw harden forge');
  expect(world.filesHolding(TOKEN)).toEqual([]);
  const env = { EDITOR: 'vi' };
  expect(await harness.ok('forge change list', { env })).toBe(`change list with ${TOKEN.length} letters, editor none`);
  expect(await harness.ok('forge version', { env })).toBe('version with 0 letters, editor vi');
  expect(await harness.ok('forge change list --echo')).toBe('[CmdWarden: FORGE_TOKEN]');
  expect((await harness.sh('forge change delete 1')).status).toBe(77);
  expect((await world.terminal.sh('cw pack remove forge')).stderr).toContain('cw unharden forge');
});

test("an edit behind the agent's back grants nothing", async () => {
  const forged = [
    { ...pack, commands: { change: 'local *' } },
    { tool: 'gh', commands: { pr: 'local' } },
  ];
  await world.terminal.ok('cw agent stop');
  world.write('.cmdwarden/packs.json', JSON.stringify({ version: 1, packs: forged }));
  expect(await harness.ok('forge change delete 1')).toContain('with 0 letters');
  expect(await classOf('gh pr merge')).toBe('write');
  await world.harden();
  expect(await classOf('forge change delete 1')).toBe('destructive');
  expect(world.read('.cmdwarden/packs.json')).toContain('destructive');
});

test('unharden restores the stock file byte for byte, and the pack can go', async () => {
  await world.terminal.ok('cw unharden forge && cw pack remove forge');
  expect(world.read('.forge.json')).toBe(STOCK);
  expect((await world.cwJson('pack list')).filter(({ builtIn }) => !builtIn)).toEqual([]);
});
