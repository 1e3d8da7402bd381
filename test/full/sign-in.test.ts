import { expect, test } from '@jest/globals';
import { TOTP } from 'otpauth';
import { WebSocketServer } from 'ws';
import { addSite, save, unlock, useProxy } from '../e2e/proxy/support';
import { worlds } from '../rig';
import { openBrowser } from '../rig/browser';

const startWorld = worlds();
const PASSWORD = 'p&ss wörd "+1"';
const SEED = 'JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP';

const form = (action: string, fields: string) =>
  `<form method="post" action="${action}">${fields}<button>Go</button></form>`;
const LOGIN = form('/session', '<input name="user"><input name="password" type="password"><input name="note">');

test('a browser that a harness drives signs in with a password and a code, and never holds either', async () => {
  const world = await startWorld();
  const [site, lookalike] = [await addSite(world, 'localhost'), await addSite(world, 'lookalike.example.com')];
  const page =
    (html: (fields: URLSearchParams) => string) =>
    (response, { body }) =>
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(html(new URLSearchParams(body)));
  Object.assign(site.routes, {
    '/': page(() => LOGIN),
    '/session': page((fields) =>
      fields.get('password') === PASSWORD ? `<p>You typed ${PASSWORD}</p>${form('/code', '<input name="otp">')}` : 'No',
    ),
    '/code': page((fields) =>
      new TOTP({ secret: SEED }).validate({ token: fields.get('otp')! }) === null ? 'No' : '<h1>Welcome</h1>',
    ),
  });
  lookalike.routes['/'] = page(() => LOGIN);
  new WebSocketServer({ server: site.server }).on('connection', (socket) => socket.send(`live ${PASSWORD}`));
  await unlock(world);
  await save(world, `PASSWORD --host ${new URL(site.url).host} --field password`, PASSWORD);
  await save(world, `CODE --totp --host ${new URL(site.url).host} --field otp`, SEED);
  const harness = await world.enroll(world.harness());
  await world.watchGate();
  await useProxy(world);

  // As docs/proxy.md has it.
  await harness.ok(
    `mkdir -p browser/.pki/nssdb && certutil -d sql:browser/.pki/nssdb -A -t C,, -n CmdWarden -i "$CW_PROXY_CA"`,
  );
  const args = [`--proxy-server=${world.env.CW_PROXY}`, '--proxy-bypass-list=<-loopback>'];
  const { page: tab } = await openBrowser(world, { from: harness, args, env: { HOME: world.path('browser') } });
  const submit = async (answer: string) => {
    const before = site.received.filter(({ method }) => method === 'POST');
    const clicked = tab.click('button');
    const card = await world.waitForCard();
    expect(site.received.filter(({ method }) => method === 'POST')).toEqual(before);
    await world.terminal.ok(`cw ${answer} ${card.id}`);
    await clicked;
    return card;
  };
  const typePassword = async (url: string) => {
    await tab.goto(url);
    for (const name of ['password', 'note']) await tab.fill(`[name=${name}]`, 'cw://PASSWORD');
  };

  await typePassword(site.url);
  expect(await submit('approve')).toMatchObject({ launcher: harness.key, class: 'write', credential: 'PASSWORD' });
  expect(await tab.textContent('p')).toBe('You typed cw://PASSWORD');
  expect(site.received.find(({ url }) => url === '/session')?.body).toContain('note=cw%3A%2F%2FPASSWORD');
  await tab.fill('[name=otp]', 'cw://CODE');
  expect(await submit('approve')).toMatchObject({ credential: 'CODE', target: { path: '/code' } });
  expect(await tab.textContent('h1')).toBe('Welcome');
  const listen = `new Promise((got) => (new WebSocket('${site.url.replace('https', 'wss')}').onmessage = ({ data }) => got(data)))`;
  expect(await tab.evaluate(listen)).toBe('live cw://PASSWORD');

  await typePassword(lookalike.plainUrl);
  await tab.click('button');
  expect(await tab.textContent('pre')).toContain('CmdWarden: CW_HOST');
  await typePassword(site.url);
  await submit('deny');
  expect(await tab.textContent('pre')).toContain('CmdWarden: CW_DENIED');
  expect([PASSWORD, SEED].flatMap((secret) => world.filesHolding(secret))).toEqual([]);
});
