import type { Socket } from 'node:net';
import { type Duplex, duplexPair } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { World } from '../test/rig/world';

/** How far a sender may run ahead of the line, so that a late timer leaves no gap in it. */
const BUFFER_MS = 50;

async function until(time: number): Promise<void> {
  if (time > performance.now()) await sleep(Math.round(time - performance.now()));
}

/** A simulated line in front of a world's GitHub. Its settings hold for connections that are made after a change. */
export class Link {
  private roundTripMs = 0;
  private megabits = Infinity;
  private readonly sockets = new Set<Socket>();

  constructor(world: World) {
    const server = world.network.serverOf(world.github);
    // Node's own five seconds would cool the broker between rounds.
    server.keepAliveTimeout = 60_000;
    const listeners = server.listeners('connection');
    server.removeAllListeners('connection').on('connection', (socket: Socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
      const served = this.roundTripMs === 0 && this.megabits === Infinity ? socket : this.relay(socket);
      for (const listener of listeners) listener.call(server, served);
    });
  }

  set({ roundTripMs = 0, megabits = Infinity }): void {
    this.roundTripMs = roundTripMs;
    this.megabits = megabits;
    this.hangUp();
  }

  hangUp(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private relay(client: Socket): Duplex {
    const [near, far] = duplexPair();
    client.on('error', () => undefined).once('close', () => far.destroy());
    // The client's `connect` has returned at once, so its first bytes wait out the TCP handshake here.
    this.carry(client, near, performance.now() + this.roundTripMs);
    this.carry(near, client, 0);
    return far;
  }

  private carry(from: Duplex, to: Duplex, opensAt: number): void {
    const { roundTripMs, megabits } = this;
    let freeAt = opensAt;
    let delivered = Promise.resolve();
    const send = (bytes: number, deliver: () => unknown): void => {
      freeAt = Math.max(freeAt, performance.now()) + (bytes * 8) / (megabits * 1000);
      const arrival = freeAt + roundTripMs / 2;
      delivered = delivered.then(() => until(arrival)).then(() => void deliver());
    };
    from.on('end', () => send(0, () => to.end()));
    from.on('data', (chunk: Buffer) => {
      send(chunk.length, () => to.write(chunk));
      if (freeAt - performance.now() < BUFFER_MS) return;
      from.pause();
      void until(freeAt - BUFFER_MS).then(() => from.resume());
    });
  }
}
