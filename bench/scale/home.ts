import { createHash } from 'node:crypto';
import { createServer as createPlainServer, type RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { tools as realTools } from '../../test/rig/tools';
import { PASSPHRASE, type World, type WorldLauncher } from '../../test/rig/world';
import { hardenInstantTools } from '../machine';
import { fillLog, request, several } from '../stock';

/** What a realistic home holds, and a realistic command is given. */
export const SIZES = {
  secrets: 30,
  rules: 30,
  'team rules': 50,
  launchers: 10,
  packs: 2,
  'audit rows': 5000,
  'waiting requests': 4,
  '.env lines': 20,
  arguments: 100,
  'commands to explain': 100,
  'refs in a push': 20,
  'files to scan': 200,
  'lines of text': 300,
};
export type Sizes = typeof SIZES;

const valueOf = (name: string): string => `sk-${createHash('sha256').update(name).digest('base64url')}`;
const lines = (count: number, make: (index: number) => string): string => `${several(count, make).join('\n')}\n`;
export const textOf = (sizes: Sizes): string =>
  lines(sizes['lines of text'], (n) => `line ${n} of an ordinary build log`);

function packOf(tool: string, commands: number): string {
  const classes = Object.fromEntries(several(commands, (index) => [`thing${index} list`, 'read']));
  return JSON.stringify({
    version: 1,
    tool,
    syntax: { placement: 'cobra' },
    flags: '',
    commands: classes,
    examples: { 'thing0 list': 'read' },
  });
}

function writeInputs(world: World, sizes: Sizes): void {
  const hookCall = (command: string) => ({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } });
  const files = {
    passphrase: PASSPHRASE,
    text: textOf(sizes),
    'app/.env': lines(sizes['.env lines'], (n) => `APP_${n}_TOKEN=${valueOf(`app ${n}`)}`),
    commands: lines(sizes['commands to explain'], (n) =>
      JSON.stringify(['gh', 'pr', n % 2 ? 'view' : 'close', `${n}`]),
    ),
    'forge.pack.json': packOf('forge', sizes.arguments),
    'before.json': JSON.stringify(hookCall(several(sizes.arguments / 10, (n) => `gh pr view ${n}`).join(' && '))),
    'after.json': JSON.stringify({ hook_event_name: 'PostToolUse', tool_response: { stdout: textOf(sizes) } }),
  };
  for (const [name, content] of Object.entries(files)) world.write(name, content);
  for (let n = 0; n < sizes['files to scan']; n++) world.write(`source/${n % 20}/${n}.txt`, textOf(SIZES));
  const help = `Commands:\\n${several(sizes.packs, (n) => `  list${n}  List\\n`).join('')}`;
  world.write('instant/draft', `#!/bin/sh\n[ $# = 1 ] && printf '${help}' || echo Usage: draft\n`, 0o755);
}

/** Returns the repository's address. */
async function publishTeamPolicy(world: World, rules: number): Promise<string> {
  await world.system.ok(`ssh-keygen -q -t ed25519 -N '' -f ~/lead`);
  const list = lines(
    rules,
    (n) => `  - { name: rule-${n}, effect: deny, tool: git, command: push, repo: team-${n}/* }`,
  );
  const text = `version: 1\nsigners:\n  - ${world.read('lead.pub')}\nrules:\n${list}`;
  const signature = await world.system.ok('ssh-keygen -q -Y sign -f ~/lead -n cmdwarden-policy', { input: text });
  const files = { 'cmdwarden.yaml': text, 'cmdwarden.yaml.sig': `${signature}\n` };
  world.github.addRepository('acme/policy').commit('main', files);
  return world.github.cloneUrl('acme/policy');
}

async function fillVault(world: World, sizes: Sizes): Promise<void> {
  const secrets = several(sizes.secrets, (n) => ({ name: `SECRET_${n}`, value: valueOf(`${n}`) }));
  const launchers = several(sizes.launchers, (n) => ({ kind: 'app' as const, key: `exe:/opt/program-${n}` }));
  const rules = several(sizes.rules, (n) => ({ effect: 'deny' as const, tool: 'gh', repo: `owner-${n}/*` }));
  const packs = several(sizes.packs, (n) => ({ file: 'pack.json', text: packOf(`tool${n}`, SIZES.arguments) }));
  await request(world, 'secrets.save', [{ secrets }]);
  await request(world, 'policy.enroll', launchers);
  await request(world, 'policy.addRule', rules);
  await request(world, 'pack.add', packs);
}

/** Fills a hardened world, and sets the variables that the steps use. Returns an enrolled harness. */
export async function furnish(world: World, sizes: Sizes): Promise<WorldLauncher> {
  const { terminal, env } = world;
  const harness = await world.enroll(world.harness());
  await world.system.ok(`ssh-keygen -q -t ed25519 -N '' -f ${world.mkdir('.ssh')}/id_ed25519`);
  const tools = await hardenInstantTools(world, ['docker', 'aws', 'ssh']);
  writeInputs(world, sizes);
  await fillVault(world, sizes);

  const accept: RequestListener = (sent, response) => void sent.resume().on('end', () => response.end('{}'));
  const api = `localhost:${await world.listen(createServer(world.network.authority.issue(['localhost']), accept))}`;
  Object.assign(env, {
    API: api,
    COLLECTOR: `http://127.0.0.1:${await world.listen(createPlainServer(accept))}`,
    TEAM: await publishTeamPolicy(world, sizes['team rules']),
    HARNESS: join(world.root, 'launchers/node_modules/@anthropic-ai/claude-code/cli.js'),
    TOOLS: `${world.paths.bin}:${tools}:${world.bin}`,
    REAL_GH: dirname(realTools.gh),
    WORDS: several(sizes.arguments, (n) => `file-${n}`).join(' '),
    WAITING: `${sizes['waiting requests']}`,
  });
  await terminal.ok(`cw save API --host ${api}`, { input: valueOf('api') });
  await terminal.ok(`cw policy set ${terminal.key} '*' full && cw policy sync $TEAM`);
  await terminal.ok('cw policy allow inject true --secret SECRET_0');
  await terminal.ok('git update-ref --stdin', {
    input: lines(sizes['refs in a push'], (n) => `create refs/heads/many/${n} HEAD`),
  });
  await fillLog(world, sizes['audit rows'], 'same');
  return harness;
}
