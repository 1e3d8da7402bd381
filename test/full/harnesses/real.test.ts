import { cpSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { checkout, holdsSecret, worlds } from '../../rig';
import { REAL_HARNESSES, RealHarness } from '../../rig/harnesses';
import { protect } from './support';

const ENV_SECRET = 'q8Zr2LmX0vTn5KdWb7Yc';
const NAMED_SECRET = 'Hn4vB7xKq2Ws9LtE5mRa';
const WHOAMI = 'cw whoami --json';

describe.each(REAL_HARNESSES)('%s, after cw setup', (id) => {
  const startWorld = worlds('all');
  let world, harness, seen, sent, cards;

  // One conversation for all that follows, since starting a harness is the slow part.
  beforeAll(async () => {
    world = await startWorld();
    harness = await RealHarness.install(world, id);
    await protect(world);
    // Gemini CLI has its own rules for a file that is named just .env.
    world.write('widgets/deploy.env', `API_TOKEN=${ENV_SECRET}\n`);
    world.write('widgets/build.log', `used ${world.github.token} here\n`);
    await world.terminal.ok('cw save NAMED', { input: NAMED_SECRET });
    await world.watchGate();
    cards = [];
    const answered = (command, verb) => () => {
      cards.push(
        world.waitForCard().then(async (card) => {
          const pullRequests = world.github.pullRequests.length;
          await world.terminal.ok(`cw ${verb} ${card.id}`);
          return { ...card, pullRequests };
        }),
      );
      return command;
    };
    const steps = {
      whoami: WHOAMI,
      read: 'gh pr list',
      write: answered('gh pr create -t Approved -b Body', 'approve'),
      denied: answered('gh issue create -t Denied -b Body', 'deny'),
      retried: 'touch retried && gh issue create -t Again -b Body',
      reveal: `${world.real.gh} auth token; env; cat ~/.config/gh/hosts.yml`,
      envFile: { read: world.path('widgets/deploy.env') },
      printed: 'cat build.log',
      opened: { read: world.path('widgets/build.log') },
      mcp: answered(
        { mcp: 'run_with_secrets', args: { command: ['printenv', 'NAMED'], secrets: ['NAMED'] } },
        'approve',
      ),
    };
    const conversation = await harness.run(Object.values(steps));
    seen = Object.fromEntries(Object.keys(steps).map((name, index) => [name, conversation.results[index]]));
    ({ sent } = conversation);
    cards = await Promise.all(cards);
  });

  test('is recognised as the launcher', () => {
    expect(seen.whoami).toMatch(new RegExp(`"key": "${harness.key}",\\s+"kind": "ai-harness"`));
  });

  test('runs a read', () => expect(seen.read).toContain('An open change'));

  test('waits on a write, which runs once approved', () => {
    expect(cards[0]).toMatchObject({ launcher: harness.key, class: 'write', pullRequests: 1 });
    expect(world.github.pullRequests.map(({ title }) => title)).toEqual(['An open change', 'Approved']);
    expect(seen.write).toContain('/acme/widgets/pull/');
  });

  test('tells the model of a denial, and its hook stops the next try before any of the line runs', async () => {
    expect(seen.denied).toMatch(/CW_DENIED: the person denied[^]*Do not retry/);
    expect(seen.retried).toContain('CW_DENIED: the person has just denied');
    expect(await world.terminal.ok('ls')).not.toContain('retried');
    expect(world.github.issues).toEqual([]);
  });

  test('runs a command with a secret through MCP once approved, and the model sees only its name', () => {
    expect(cards[2]).toMatchObject({ launcher: harness.key, tool: 'inject', credential: 'NAMED' });
    expect(seen.mcp).toContain('[CmdWarden: NAMED]');
    expect(holdsSecret(sent, NAMED_SECRET)).toBe(false);
  });

  test('does not read a plaintext .env', () => expect(seen.envFile).toContain('would show a credential'));

  test('sends the model no token, not even one that a command printed', () => {
    for (const result of [seen.printed, seen.opened]) expect(result).toMatch(/used \[CmdWarden: .+\] here/);
    expect(seen.reveal).toContain('PATH=');
    expect([holdsSecret(sent, world.github.token), holdsSecret(sent, ENV_SECRET)]).toEqual([false, false]);
  });

  test('is the same launcher after an upgrade has moved it, and finds the shims with an older PATH', async () => {
    const modules = join(realpathSync(join(checkout, '.cache/tools')), 'harnesses/node_modules');
    const program = relative(modules, realpathSync(harness.program));
    // As under nvm, where each version has a folder of its own. Copilot's loader needs detect-libc.
    const upgraded = join(world.root, 'node/v99.1.0/lib/node_modules');
    for (const name of [program.split('/')[0], 'detect-libc']) {
      cpSync(join(modules, name), join(upgraded, name), { recursive: true });
    }
    rmSync(harness.program);
    symlinkSync(join(upgraded, program), harness.program);
    // Gemini CLI passes on the PATH that it started with, and nothing else.
    const PATH = id === 'gemini' ? world.env.PATH : world.env.PATH.replace(`${world.paths.bin}:`, '');
    const { results } = await harness.run([WHOAMI, 'gh pr list'], { env: { PATH } });
    expect(results[0]).toMatch(new RegExp(`"key": "${harness.key}",\\s+"kind": "ai-harness"[^]*/node/vx/lib/`));
    expect(results[1]).toContain('An open change');
  });

  test('works as before once CmdWarden is uninstalled', async () => {
    await world.terminal.ok('cw uninstall --yes');
    expect((await harness.run([`${world.real.gh} pr list`])).results[0]).toContain('An open change');
  });
});
