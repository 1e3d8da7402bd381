import { existsSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { waitFor, worlds } from '../rig';
import { failedWith, MASK, node, save, VALUE, withSecret } from './support';

const startWorld = worlds('all');
const KEY = `-----BEGIN KEY-----\n${'first0line'.repeat(5)}\n${'other1line'.repeat(5)}\n-----END KEY-----`;
let world, terminal;

beforeAll(async () => {
  world = await withSecret(await startWorld());
  ({ terminal } = world);
  await save(world, 'KEY', KEY);
});

const inject = (script, flags = []) => ['cw', 'inject', '+A', ...flags, '--', 'sh', '-c', script];
const isRunning = async (name) => (await terminal.sh(['pgrep', '-xf', name])).status === 0;

test('the command gets the value, and both streams show the mask', async () => {
  expect(await terminal.sh(inject('printf %s "$A" > got; echo "<$A>"; echo "$A$A" >&2; exit 3'))).toMatchObject({
    status: 3,
    stdout: `<${MASK}>\n`,
    stderr: `${MASK}${MASK}\n`,
  });
  expect(world.read('got')).toBe(VALUE);
});

test("encodings by real tools are masked, at any alignment and across their lines' ends", async () => {
  const leads = [0, 1, 2, 55, 56].map((count) => `printf '%${count}s%s..' '' "$A" | base64`);
  const tools = [
    'printf %s "$A" | base64',
    'printf %s "$A" | basenc --base64url',
    'printf %s "$A" | basenc --base16',
    `printf %s "$A" | od -An -v -tx1 | tr -d ' '`,
    `printf %s "$A" | od -An -v -tx1 | sed '1s/^ //'`,
    `python3 -c 'import os, json; print(json.dumps(os.environ["A"])[1:-1])'`,
    `python3 -c 'import os, urllib.parse as p; print(p.quote(os.environ["A"]))'`,
    `python3 -c 'import os, urllib.parse as p; print(p.quote_plus(os.environ["A"]))'`,
    `${process.execPath} -p 'encodeURIComponent(process.env.A)'`,
  ];
  expect((await terminal.ok(inject(tools.join(';')))).split('\n')).toEqual(tools.map(() => MASK));
  for (const output of (await terminal.ok(inject(leads.join(';echo /;')))).split('\n/\n'))
    expect(output.replace(/\n|ICAg/g, '')).toMatch(/^.{0,8}\[CmdWarden: A\].{0,6}$/);
});

test('a value is masked when written byte by byte, and a multi-line one also line by line', async () => {
  const slowly = `const bytes = Buffer.from(process.env.A); for (let at = 4; at <= bytes.length; at++) {
    require('fs').writeSync(1, bytes.subarray(at === 4 ? 0 : at - 1, at));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, at === 20 ? 700 : 2); }`;
  expect(await terminal.ok(['cw', 'inject', '+A', '--', ...node(slowly)])).toBe(MASK);
  const output = await terminal.ok(inject('echo "$KEY"; echo $KEY', ['+KEY']));
  expect(output).toBe('[CmdWarden: KEY]\n-----BEGIN KEY----- [CmdWarden: KEY] [CmdWarden: KEY] -----END KEY-----');
});

test('other bytes, arguments, input and the order of joined streams pass unchanged', async () => {
  await terminal.ok(
    `head -c 5000000 /dev/urandom > noise; printf %s '${VALUE.slice(0, 20)}' >> noise; cw inject +A -- cat < noise | cmp - noise`,
  );
  const turns = 'for n in 1 2 3 4 5; do echo $n; echo e$n >&2; done; echo "$0"';
  expect(await terminal.ok(`cw inject +A -- sh -c '${turns}' 2>&1`)).toBe(await terminal.ok(`sh -c '${turns}' 2>&1`));
  expect(await terminal.ok(`cw inject +A -- printf '<%s>' '' --help -- --env-file 'a b'`)).toBe(
    '<><--help><--><--env-file><a b>',
  );
});

test('a prompt shows at once, even if it ends as a value begins', async () => {
  const run = terminal.start(inject('printf "Go on? to"; read answer; echo " $answer"'), { input: null });
  await run.waitForStdout('Go on? to');
  run.write('yes\n');
  expect((await run.done).stdout).toBe('Go on? to yes\n');
});

test("signals reach the command, and its end is the caller's to see", async () => {
  expect(await terminal.sh(inject('kill -KILL $$'))).toMatchObject({ signal: 'SIGKILL' });
  const run = terminal.start(inject('trap \'echo "bye $A"; exit 5\' TERM; echo up; while :; do sleep 0.05; done'));
  await run.waitForStdout('up');
  run.kill('SIGTERM');
  expect(await run.done).toMatchObject({ status: 5, stdout: `up\nbye ${MASK}\n` });
  expect(await terminal.ok(['bash', '-c', 'cw inject +A -- yes | head -1; echo ${PIPESTATUS[0]}'])).toBe('y\n141');
});

test('what a command leaves running holds nobody up, and stays masked', async () => {
  await terminal.ok(`cw inject +A -- sh -c '(until [ -e go ]; do sleep 0.05; done; echo "$A") &' > late 2>&1`);
  world.write('go', '');
  await waitFor('the late line', () => world.read('late') === `${MASK}\n`);
});

test('--timeout ends all that the command started, and --max-output cuts after masking', async () => {
  const stubborn = inject('trap "" TERM; (setsid sleep 987 &); sleep 986', ['--timeout', '0.5']);
  expect(await terminal.sh(stubborn)).toMatchObject(failedWith('CW_LIMIT', 'ended after 0.5s', 124));
  expect(await isRunning('sleep 98[67]')).toBe(false);
  expect(
    await terminal.sh(inject('echo "$A"; seq 100000; exit 4', ['--max-output=10', '--timeout', '5m'])),
  ).toMatchObject({
    status: 4,
    stdout: MASK.slice(0, 10),
    stderr: expect.stringContaining('truncated at 10 bytes'),
  });
});

test('references are filled in from files and the environment, and --clean-env drops the rest', async () => {
  world.write('app.env', '\uFEFF# note\r\nexport URL="db://me:cw://A@host" # why\r\n\r\nPLAIN=from file\r\n');
  const env = { HELD: 'cw://KEY', PLAIN: 'inherited', OTHER: 'kept' };
  const show = 'echo "$URL|$PLAIN|$HELD|$OTHER|${PATH:+path}"';
  expect(await terminal.ok(inject(show, ['--env-file', 'app.env']), { env })).toBe(
    `db://me:${MASK}@host|from file|[CmdWarden: KEY]|kept|path`,
  );
  expect(await terminal.ok(inject(show, ['--clean-env']), { env })).toBe('||||path');
  expect(await terminal.ok(['bash', '-c', 'cw inject --env-file <(echo B=cw://A) -- printenv B'])).toBe(MASK);
});

test('a template is filled in for the length of the run, in a private file', async () => {
  world.write('conf.yml.tmpl', 'token: cw://A\n');
  const flags = ['--template', 'CONF=conf.yml.tmpl'];
  const script = 'cat "${1#*=}"; stat -c %a "$CONF"; echo "$CONF"';
  const [line, mode, path] = (await terminal.ok([...inject(script, flags), 'sh', '--config=conf.yml.tmpl'])).split(
    '\n',
  );
  expect([line, mode, path]).toEqual([`token: ${MASK}`, '600', expect.stringMatching(/\/conf\.yml$/)]);
  expect((await terminal.sh(['test', '-e', path])).status).toBe(1);
});

test.each([
  ['+A touch ran', 'CW_USAGE', 'follows a --'],
  ['A -- touch ran', 'CW_USAGE', '\\+NAME'],
  ['-- touch ran', 'CW_USAGE', 'no secret'],
  ['+A --timeot 3 -- touch ran', 'CW_USAGE', '--timeot'],
  ['+A --timeout soon -- touch ran', 'CW_USAGE', 'not a duration'],
  ['+A --max-output 0 -- touch ran', 'CW_USAGE', 'not a size'],
  ['--env-file bad.env -- touch ran', 'CW_CONFIG', 'bad.env, line 2'],
  ['--env-file missing.env -- touch ran', 'CW_USAGE', 'does not exist'],
  ['--template X=/dev/zero -- touch ran', 'CW_LIMIT', '1 MiB'],
  ['--template bad.env -- touch ran', 'CW_USAGE', 'VARIABLE='],
  ['+A -- no-such-program', 'CW_NO_TOOL', 'no-such-program'],
])('cw inject %s is refused', async (words, code, said) => {
  world.write('bad.env', 'B=cw://A\nwhat is this\n');
  expect(await terminal.sh(`cw inject ${words}`)).toMatchObject(failedWith(code, said));
  expect(existsSync(world.path('ran'))).toBe(false);
});

test("the home's own cw needs no Node, and a shim under it still has the terminal for its launcher", async () => {
  await world.harden('git');
  expect(await terminal.ok('cw inject --help')).toContain('--max-output');
  expect(JSON.parse(await terminal.ok('cw inject +A -- cw whoami --json')).kind).toBe('terminal');
  expect(await terminal.ok('cw inject +A -- printenv A', { env: { NODE_OPTIONS: '--no-such-option' } })).toBe(MASK);
});

test("a file's references mean its own project's secrets, from any folder", async () => {
  for (const name of ['api', 'web']) {
    world.write(`${name}/.env`, `DB_PASSWORD=password-of-${name}\n${name}_TOKEN=token-of-${name}\n`);
    await terminal.ok(`cw env import ${name}/.env --all`);
  }
  world.write('api/app.tmpl', 'cw://DB_PASSWORD');
  const show = `sh -c 'echo $DB_PASSWORD $api_TOKEN $OWN $(cat $COPY /dev/null) | tee ~/got'`;
  await terminal.ok(`cw inject --env-file api/.env -- ${show}`);
  expect(world.read('got')).toBe('password-of-api token-of-api\n');

  const both = `cd web && cw inject +OWN=DB_PASSWORD --env-file ../api/.env --template COPY=../api/app.tmpl -- ${show}`;
  expect(await terminal.ok(both)).not.toContain('-of-');
  expect(world.read('got')).toBe('password-of-api token-of-api password-of-web password-of-api\n');
});

test("a git worktree has its clone's secrets, folder by folder", async () => {
  world.write('shop/.env', 'SHOP_PASSWORD=password-of-top\n');
  world.write('shop/api/.env', 'SHOP_PASSWORD=password-of-api\n');
  await terminal.ok(`cd shop && cw env import .env && cw env import api/.env && git init -q && git add . &&
    git commit -qm First && git worktree add -q ../beside && git worktree add -q trees/inside`);
  const show = `cw inject --env-file .env -- sh -c 'echo $SHOP_PASSWORD >> ~/seen'`;
  await terminal.ok(`for dir in beside beside/api shop/trees/inside/api; do (cd $dir && ${show}); done`);
  expect(world.read('seen')).toBe('password-of-top\npassword-of-api\npassword-of-api\n');
});
