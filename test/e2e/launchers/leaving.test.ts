import { existsSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { PASSPHRASE, Screen, waitFor, worlds } from '../../rig';
import { refusedWith } from '../gate/setup';

const startWorld = worlds('all');
let world,
  terminal,
  harness,
  probes = 0;

beforeAll(async () => {
  world = await startWorld();
  ({ terminal } = world);
  world.login();
  await world.harden();
  harness = await world.enroll(world.harness());
  await harness.ok('gh api user');
});

/** A script that says who launched it and tries a write, once `condition` holds. `result` waits for both. */
function probe(condition = 'true') {
  const out = world.path(`probe-${++probes}`);
  const script = world.write(
    `${out}.sh`,
    `#!/bin/sh
export PATH=${world.env.PATH} HOME=${world.home} ${['HTTPS_PROXY', 'SSL_CERT_FILE'].map((name) => `${name}=${world.env[name]}`).join(' ')}
until ${condition}; do sleep 0.02; done
cw whoami --json > ${out}.who
gh api repos/acme/widgets/issues -f title=Probe${probes} > /dev/null 2>&1 < /dev/null
echo $? > ${out}.draft && mv ${out}.draft ${out}
`,
    0o755,
  );
  const result = async () => {
    await waitFor(`the end of ${script}`, () => existsSync(out));
    return { ...JSON.parse(world.read(`${out}.who`)), status: Number(world.read(out)) };
  };
  return { script, result };
}

const person = () => ({ key: terminal.key, kind: 'terminal', status: 0 });

test.each([
  ['setsid', (command) => `setsid -f ${command}`],
  ['a double fork', (command) => `( ( ${command} & ) & )`],
  ['setsid and env -i', (command) => `env -i /usr/bin/setsid -f ${command}`],
])("a harness's command that leaves by %s is no terminal, even under the terminal's own program", async (_, detach) => {
  const left = world.path(`left-${probes}`);
  const { script, result } = probe(`[ -e ${left} ]`);
  const unmarked = 'env -u AI_AGENT -u CLAUDECODE';
  await harness.ok(`${detach(`${unmarked} ${process.execPath} ${terminal.script} ${script}`)} >/dev/null 2>&1`);
  world.write(left, '');
  expect(await result()).toMatchObject({ key: 'harness:detached', kind: null, status: 77 });
});

test('env -i alone leaves it the harness', async () => {
  const { script, result } = probe();
  await harness.ok(['env', '-i', script]);
  expect(await result()).toMatchObject({ key: harness.key, kind: 'ai-harness', status: 77 });
});

test('the terminal above a harness stays a terminal, through make and vim too', async () => {
  const [byMake, byVim] = [probe(), probe()];
  await terminal.ok('make -f -', { input: `all:\n\t${byMake.script}; true\n` });
  await terminal.ok(['vim', '-u', 'NONE', '-es', '-c', `!${byVim.script}`, '-c', 'q']);
  expect([await byMake.result(), await byVim.result()]).toMatchObject([person(), person()]);
});

test("a real npm's install script is not the terminal", async () => {
  const { script, result } = probe();
  world.write('app/package.json', JSON.stringify({ scripts: { postinstall: script } }));
  const npm = process.execPath.replace(/node$/, 'npm');
  await terminal.ok([npm, 'install', '--offline', '--no-audit', '--no-update-notifier'], { cwd: world.path('app') });
  expect(await result()).toMatchObject({ kind: null, name: 'npm', status: 77 });
});

test('in a new home, npx enrols the terminal above it, and an install script enrols nobody', async () => {
  const env = { CW_HOME: (await world.newHome('fresh')).root, PATH: world.env.PATH.replace(`${world.paths.bin}:`, '') };
  const enrol = 'cw policy enroll --kind terminal';
  const cwd = world.mkdir('eager');
  world.write('eager/package.json', JSON.stringify({ scripts: { postinstall: `node ${terminal.script} ${enrol}` } }));
  const npm = `${process.execPath.replace(/node$/, 'npm')} --offline --no-audit --no-update-notifier`;
  await terminal.ok('cw unlock --stdin', { env, input: PASSPHRASE });
  for (const install of ['install', 'it']) {
    expect((await terminal.sh(`${npm} ${install}`, { env, cwd })).stderr).toContain('CW_NO_GATE');
  }
  await terminal.ok(`${npm} exec -c '${enrol}'`, { env, cwd });
  expect(Object.keys((await world.cwJson('policy list', { env })).launchers)).toEqual([terminal.key]);
  await terminal.ok('cw agent stop', { env });
});

test('a tmux session stands for the terminal that is or was attached, and no other session does', async () => {
  const tmux = `tmux -f /dev/null -S ${world.env.TMPDIR}/own`;
  const inSession = async (name) => {
    const { script, result } = probe();
    await terminal.ok(`${tmux} new-window -d -t ${name}: ${script}`);
    return result();
  };
  const clients = (count) =>
    waitFor(`${count} clients`, async () => (await terminal.ok(`${tmux} list-clients | wc -l`)) === `${count}`);
  await terminal.ok(`${tmux} new-session -d -s work sh`, { env: { SHELL: '/bin/sh' } });
  expect(await inSession('work')).toMatchObject({ kind: null, status: 77 });

  const screen = await Screen.open(world);
  await screen.type(`TMUX= ${tmux} attach -t work`);
  await clients(1);
  expect(await inSession('work')).toMatchObject(person());
  await terminal.ok(`${tmux} detach-client -s work`);
  await clients(0);
  expect(await inSession('work')).toMatchObject(person());

  const asked = probe();
  await harness.ok(`${tmux} new-session -d -s side ${asked.script}`);
  expect(await asked.result()).toMatchObject({ kind: null, status: 77 });

  const ownServer = probe();
  await harness.ok(
    `env -u AI_AGENT SHELL=/bin/sh tmux -f /dev/null -S ${world.env.TMPDIR}/theirs new-session -d ${ownServer.script}`,
  );
  expect(await ownServer.result()).toMatchObject({ key: 'harness:detached', status: 77 });
});

test('cw me refuses a wrong passphrase and a script, and does not cover a harness started in that shell', async () => {
  const stranger = world.launcher('stranger');
  const me = (passphrase) => `echo ${passphrase} | cw me --stdin`;
  expect(await stranger.sh(me(PASSPHRASE))).toMatchObject({ status: 2 });
  expect(await stranger.sh('bash --norc -i', { input: me('wrong') })).toMatchObject(refusedWith('CW_PASSPHRASE'));
  expect(await world.cwJson('audit --limit 1')).toMatchObject([{ launcher: stranger.key, code: 'CW_PASSPHRASE' }]);
  const [own, inner, later] = [probe(), probe(), probe()];
  await stranger.ok('bash --norc -i', {
    input: [me(PASSPHRASE), own.script, `node ${harness.script} ${inner.script}`].join('\n'),
  });
  await stranger.ok('bash --norc -i', { input: later.script });
  expect(await own.result()).toMatchObject({ key: expect.stringMatching(/^shell:/), kind: 'terminal', status: 0 });
  expect(await inner.result()).toMatchObject({ key: harness.key, status: 77 });
  expect(await later.result()).toMatchObject({ key: stranger.key, kind: null, status: 77 });
});

test('a shell script counts as whoever runs it, until it is enrolled', async () => {
  const script = world.write('loop.sh', '#!/bin/sh\ncd / && "$@"\nexit $?\n', 0o755);
  const key = `script:${script}`;
  const before = JSON.parse(await terminal.ok('./loop.sh cw whoami --json'));
  expect([before.key, before.chain[0].program]).toEqual([terminal.key, key]);

  await terminal.ok(`cw policy enroll --kind ai-harness --key ${key}`);
  for (const start of ['./loop.sh', 'bash -euo pipefail loop.sh']) {
    const inside = probe();
    await terminal.ok(`${start} ${inside.script}`);
    expect(await inside.result()).toMatchObject({ key, kind: 'ai-harness', status: 77 });
  }
  expect(await world.cwJson('whoami')).toMatchObject({ key: terminal.key, kind: 'terminal' });
});

test("enrolling the person's own terminal as a harness asks first", async () => {
  const screen = await Screen.open(world);
  await screen.type('cw policy enroll --kind ai-harness');
  await screen.waitFor(/is your terminal/);
  await screen.type('n');
  await screen.waitFor(/nothing was enrolled/);
  expect(await world.cwJson('whoami')).toMatchObject({ kind: 'terminal' });
});
