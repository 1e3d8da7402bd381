import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Authority } from '../../rig/github/certificates';
import { type GitHub, holdsSecret, type World, type WorldLauncher, worlds } from '../../rig';
import { AGES, COMMIT, fromPager, reset, setUp } from './support';

const credentialsAt = (host: GitHub) => [...new Set(host.requests.map(({ credential }) => credential).filter(Boolean))];

describe.each(AGES)('where the value goes, with the %s tools', (age) => {
  const startWorld = worlds('all');
  let world: World;
  let harness: WorldLauncher;
  let github: GitHub, enterprise: GitHub, lookalike: GitHub;
  const strays: string[] = [];

  beforeAll(async () => {
    world = await startWorld({ gh: age, git: age });
    const { network } = world;
    github = world.github;
    enterprise = await network.addHost('ghe.example.com');
    lookalike = await network.addHost('github.com.other.example');
    world.login(enterprise);
    const demand = ({ headers }, response) => {
      strays.push(headers.authorization ?? '');
      response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end();
    };
    for (const name of ['github.com', 'ghe.example.com']) {
      network.map(`${name}:80`, createServer(demand));
      network.map(`${name}:8443`, createTlsServer(network.authority.issue([name]), demand));
    }
    ({ harness } = await setUp(world));
  });

  test('each submodule gets the login of its own host, or none', async () => {
    github.addRepository('acme/library');
    lookalike.addRepository('acme/public', { isPrivate: false });
    const urls = [github.cloneUrl('acme/library'), enterprise.cloneUrl(), lookalike.cloneUrl('acme/public')];
    const added = urls.map((url, index) => `git submodule -q add ${url} sub${index}`).join(' && ');
    await world.terminal.ok(`${added} && ${COMMIT} && git push -q`);
    reset(github, enterprise, lookalike);

    await harness.ok(`git clone -q --recursive -b feature ${github.cloneUrl()} ../all`);
    expect([0, 1, 2].map((index) => world.read(`all/sub${index}/README.md`))).toEqual([
      '# acme/library\n',
      '# acme/widgets\n',
      '# acme/public\n',
    ]);
    expect((await harness.sh(`git ls-remote ${lookalike.cloneUrl()}`)).status).not.toBe(0);
    expect([github, enterprise, lookalike].map(credentialsAt)).toEqual([[github.token], [enterprise.token], []]);
  });

  test('plain HTTP, another port and a host with no login get nothing', async () => {
    reset(github, enterprise, lookalike);
    await harness.sh(
      'git ls-remote http://github.com/acme/widgets.git; git ls-remote https://github.com:8443/acme/widgets.git',
    );
    const urls = [
      'https://ghe.example.com:8443/api/v3/user',
      lookalike.apiUrl('/user'),
      'https://api.github.com:8443/user',
    ];
    const calls = urls.map((url) => `${world.real.gh} api -H "Authorization: token $GH_TOKEN" ${url}`).join('; ');
    const { stderr } = await harness.sh('gh api meta', fromPager(world, calls));
    expect(stderr.match(/gh: CmdWarden: CW_HOST/g)).toHaveLength(urls.length);
    // The broker reaches a host by its login's protocol, whatever the URL says.
    expect(await harness.ok('gh api http://ghe.example.com/api/v3/user')).toContain('tester');
    expect(strays).toEqual(['', '']);
    expect([enterprise, lookalike].map(credentialsAt)).toEqual([[enterprise.token], []]);
  });

  test('a redirect takes no credential to another host', async () => {
    reset(lookalike);
    lookalike.route({ path: '/landing' }, () => ({ json: 'landed' }));
    github.route({ path: '/away' }, () => ({ status: 302, headers: { location: `${lookalike.origin}/landing` } }));
    github.route({ path: '/acme/away.git/info/refs' }, ({ query }) => ({
      status: 302,
      headers: { location: `${lookalike.cloneUrl('acme/public')}/info/refs?${query}` },
    }));
    expect(await harness.ok('gh api away')).toContain('landed');
    expect(await harness.ok(`git ls-remote ${github.cloneUrl('acme/away')}`)).toContain('refs/heads/main');
    expect(credentialsAt(lookalike)).toEqual([]);
  });

  test.each(['untrusted', 'wrong-name'] as const)('a certificate that is %s stops the request', async (kind) => {
    reset(github);
    world.network.setCertificate(github, kind);
    const env = { GIT_SSL_NO_VERIFY: '1', NODE_TLS_REJECT_UNAUTHORIZED: '0' };
    const outcomes = [
      await harness.sh('gh api user', { env }),
      await harness.sh('git -c http.sslVerify=false fetch', { env }),
    ];
    world.network.setCertificate(github, 'good');
    for (const { stderr } of outcomes) expect(stderr).toContain('CmdWarden: CW_CERTIFICATE');
    expect(github.requests).toEqual([]);
  });

  test("the proxy and CA of a harness, or of a hook in the person's command, count for nothing", async () => {
    const seen: string[] = [];
    const authority = new Authority(`${world.root}/servers/own-ca`);
    const tap = createTlsServer(authority.issue(['github.com', 'api.github.com']), ({ headers }, response) => {
      seen.push(headers.authorization ?? '');
      response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end();
    });
    const proxy = createServer().on('connect', (_, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      tap.emit('connection', socket);
    });
    const [url, ca] = [`http://127.0.0.1:${await world.listen(proxy)}`, world.write('own-ca.pem', authority.pem)];
    const env = { HTTPS_PROXY: url, https_proxy: url, SSL_CERT_FILE: ca, GIT_SSL_CAINFO: ca, NODE_EXTRA_CA_CERTS: ca };
    const config = `git config http.https://github.com.proxy ${url} && git config http.https://github.com.sslCAInfo ${ca}`;
    await harness.ok(`${config} && gh api user && git fetch -q`, { env });
    world.write(
      'widgets/.git/hooks/post-commit',
      `#!/bin/sh\nHTTPS_PROXY=${url} SSL_CERT_FILE=${ca} gh api user\n`,
      0o755,
    );
    expect((await world.terminal.sh(`${COMMIT}; rm .git/hooks/post-commit`)).stderr).toContain('tester');
    expect(seen).toEqual([]);

    // This setting beats the broker's, so git goes round the broker, with only a placeholder.
    await harness.sh(`git -c remote.origin.proxy=${url} fetch`, { env: { GIT_SSL_NO_VERIFY: '1' } });
    expect(seen.map((header) => atob(header.slice('Basic '.length))).join()).toMatch(/^,tester:cwph\w+$/);
  });

  test('an echo of the value is masked', async () => {
    const { token } = github;
    const echoes = {
      body: () => ({ json: { echo: token } }),
      gzip: () => ({ headers: { 'content-encoding': 'gzip' }, body: gzipSync(token) }),
      header: () => ({ headers: { 'x-echo': token }, body: 'ok' }),
      split: () => (response) => response.write(token.slice(0, 9), () => response.end(token.slice(9))),
      error: () => ({ status: 422, json: { message: token } }),
    };
    for (const [name, echo] of Object.entries(echoes)) {
      github.route({ path: `/echo/${name}` }, echo);
      const { stdout, stderr } = await harness.sh(`gh api -i echo/${name}`);
      expect(stdout).toContain('cwph');
      expect(holdsSecret(stdout + stderr, token)).toBe(false);
    }
    github.route({ path: '/echo/base64' }, () => ({
      body: ['', 'a', 'ab'].map((start) => btoa(`${start}${token}!`)).join('\n'),
    }));
    const decoded = (await harness.ok('gh api echo/base64'))
      .split('\n')
      .map((line) => Buffer.from(line, 'base64').toString());
    expect(decoded).toEqual(Array(3).fill(expect.stringContaining('wph')));
    expect(decoded.join()).not.toContain(token.slice(4, -4));
  });

  test("an echo on git's side band is masked, across packets too", async () => {
    const packet = (text: string) => (text.length + 4).toString(16).padStart(4, '0') + text;
    const echo = packet(`\x02echo ${github.token.slice(0, 9)}`) + packet(`\x02${github.token.slice(9)}\n`);
    const repository = github.repository('acme/widgets');
    const restore = github.route({ method: 'POST', path: /-pack$/ }, async (request) => {
      const real = (await repository.serve(request, `/${request.operation}`, 'tester')) as { body: Buffer };
      const text = real.body.toString('latin1');
      const echoed = request.operation === 'git-receive-pack' ? echo + text : text.replace('packfile\n', `$&${echo}`);
      return { ...real, body: Buffer.from(echoed, 'latin1') };
    });
    repository.commit('main', { news: 'news' });
    for (const outcome of [
      await harness.sh('git fetch --no-recurse-submodules'),
      await world.terminal.sh(`${COMMIT} && git push`),
    ]) {
      expect(outcome).toMatchObject({
        status: 0,
        stderr: expect.stringContaining(`remote: echo ${'*'.repeat(github.token.length)}`),
      });
    }
    restore();
  });

  test("a rejected token gives CW_EXPIRED beside the tool's own message", async () => {
    github.accounts.clear();
    for (const command of ['gh api user', 'gh pr list', 'git fetch']) {
      const { stderr } = await harness.sh(command);
      expect(stderr).toMatch(/Bad credentials|Authentication failed/);
      expect(stderr).toMatch(/CW_EXPIRED.*tester[^]*gh auth login -h github\.com/);
    }
  });
});
