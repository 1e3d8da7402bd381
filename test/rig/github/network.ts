import { createServer, type IncomingMessage, type Server } from 'node:http';
import { createServer as createTlsServer, type Server as TlsServer } from 'node:https';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { Authority } from './certificates';
import { GitHub } from './github';

/** Makes a server listen on the world's loopback address, and gives its port. */
type Listen = (server: Server) => Promise<number>;

function authorityOf(origin: string) {
  const url = new URL(origin);
  return `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
}

/** All that a world can reach: its hosts, and a corporate proxy that knows them by name and refuses the rest. */
export class Network {
  readonly authority: Authority;
  readonly proxy = createServer();
  proxyUrl = '';
  /** What the proxy was asked for, as `HOST:PORT`. */
  readonly proxied: { method: string; target: string; allowed: boolean; authorization?: string }[] = [];
  private readonly targets = new Map<string, Server>();
  private readonly sites = new Map<GitHub, { server: Server; names: string[] }>();

  constructor(
    private readonly dir: string,
    private readonly listen: Listen,
  ) {
    this.authority = new Authority(join(dir, 'ca'));
  }

  async start() {
    this.proxy.on('connect', (request, socket) => {
      const server = this.admit(request, request.url ?? '');
      if (!server) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
      server.emit('connection', socket as Socket);
    });
    this.proxy.on('request', (request, response) => {
      const url = request.url ?? '';
      const server = url.startsWith('http://') && this.admit(request, authorityOf(url));
      if (server) server.emit('request', request, response);
      else response.writeHead(403).end();
    });
    this.proxyUrl = `http://127.0.0.1:${await this.listen(this.proxy)}`;
  }

  /** Lets the proxy reach a server of the test's own as `HOST:PORT`. */
  map(target: string, server: Server) {
    this.targets.set(target, server);
  }

  /**
   * A GitHub with the private repository `acme/widgets`. `github.localhost` speaks plain HTTP, `localhost` becomes
   * `localhost:PORT` and needs no proxy, and any name but those and `github.com` is laid out as an Enterprise host.
   */
  async addHost(name: string) {
    const protocol = name === 'github.localhost' ? 'http' : 'https';
    const server = protocol === 'http' ? createServer() : createTlsServer();
    const port = await this.listen(server);
    const storage = `objects.${name.replaceAll('.', '-')}.example.net`;
    const hosts =
      name === 'localhost'
        ? [`localhost:${port}`, `127.0.0.1:${port}`]
        : [name, storage, `api.${name}`, `uploads.${name}`];
    const origins = hosts.map((host) => `${protocol}://${host}`);
    const github = new GitHub(origins[0], origins[1], join(this.dir, String(port)));
    github.addRepository('acme/widgets');
    server.on('request', github.handle);
    for (const origin of origins) this.map(authorityOf(origin), server);
    this.sites.set(github, { server, names: origins.map((origin) => new URL(origin).hostname) });
    if (protocol === 'https') this.setCertificate(github, 'good');
    return github;
  }

  /** The host's HTTP server, for faults such as `closeIdleConnections()`. */
  serverOf(github: GitHub) {
    return this.sites.get(github)!.server;
  }

  /** Also ends the host's open connections, so that the next request meets the new certificate. */
  setCertificate(github: GitHub, kind: 'good' | 'untrusted' | 'wrong-name') {
    const { server, names } = this.sites.get(github)!;
    const authority = kind === 'untrusted' ? new Authority(join(this.dir, 'other-ca')) : this.authority;
    (server as TlsServer).setSecureContext(authority.issue(kind === 'wrong-name' ? ['wrong.example.org'] : names));
    server.closeAllConnections();
  }

  /** For good: the host's port and the proxy both refuse. */
  takeDown(github: GitHub) {
    const server = this.serverOf(github);
    for (const [target, each] of this.targets) if (each === server) this.targets.delete(target);
    server.close().closeAllConnections();
  }

  private admit({ method = '', headers }: IncomingMessage, target: string) {
    const server = this.targets.get(target.toLowerCase());
    this.proxied.push({ method, target, allowed: Boolean(server), authorization: headers['proxy-authorization'] });
    return server;
  }
}
