import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { SocksClient } from 'socks';
import { hostnameOf } from './route';

const SOCKS_PORT = 1080;

export async function socksTunnel(proxy: URL, destination: { host: string; port: number }): Promise<Socket> {
  const [userId, password] = [proxy.username, proxy.password].map((part) => unescape(part));
  const type = proxy.protocol.startsWith('socks4') ? 4 : 5;
  const via = { host: hostnameOf(proxy), port: Number(proxy.port) || SOCKS_PORT, type, userId, password } as const;
  return (await SocksClient.createConnection({ proxy: via, command: 'connect', destination })).socket;
}
