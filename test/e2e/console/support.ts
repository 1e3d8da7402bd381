import { programText } from '../../../src/demo/launcher/program';
import type { Launcher, World } from '../../rig';

/** Runs inside the world, as text: one HTTP request, of which it prints the status, headers and first line. */
function sendRequest() {
  const { url, body, ...options } = JSON.parse(process.getBuiltinModule('node:fs').readFileSync(0, 'utf8'));
  const request = process.getBuiltinModule('node:http').request(url, options, (response) => {
    let text = '';
    const finish = () => {
      const outcome = { status: response.statusCode, headers: response.headers, text };
      process.stdout.write(JSON.stringify(outcome), () => process.exit());
    };
    response
      .on('data', (chunk) => (text += chunk).endsWith('}\n') && url.endsWith('events') && finish())
      .on('end', finish);
  });
  request.on('error', (error) => (console.log(JSON.stringify({ failed: error.code })), process.exit())).end(body);
}

export async function http(from: Launcher, url: string, options = {}) {
  const input = JSON.stringify({ url, ...options });
  return JSON.parse(await from.ok([process.execPath, '-e', programText(sendRequest)], { input }));
}

/** Does over plain HTTP what the page does. */
export class Client {
  readonly origin: string;
  readonly link: string;
  key = '';

  constructor(
    private readonly world: World,
    url: string,
  ) {
    [this.origin, this.link] = url.split('/#link=');
  }

  static async withLink(world: World) {
    return new Client(world, await world.terminal.ok('cw vault --no-open'));
  }

  static async signedIn(world: World) {
    const client = await Client.withLink(world);
    client.key = (await client.redeem()).result.key;
    return client;
  }

  async post(path: string, body, { from = this.world.terminal, headers = {}, ...options } = {}) {
    const { status, text } = await http(from, `${this.origin}/api/${path}`, {
      method: 'POST',
      headers: { origin: this.origin, authorization: `Bearer ${this.key}`, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      ...options,
    });
    return { status, ...JSON.parse(text ?? '{}') };
  }

  redeem(options = {}) {
    return this.post('session', { link: this.link }, options);
  }

  call(method: string, params = {}, options = {}) {
    return this.post('call', { method, params }, options);
  }
}
