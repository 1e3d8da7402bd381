import type { EventEmitter } from 'node:events';
import { connect } from 'node:net';
import dbus from '@homebridge/dbus-native';

interface Message {
  destination: string;
  path: string;
  interface: string;
  member: string;
  signature?: string;
  body?: unknown[];
}

export interface InterfaceDescription {
  name: string;
  /** The signatures of each method's arguments and results. */
  methods: Record<string, [string, string]>;
  properties: Record<string, string>;
}

/** The library's own types leave out most of it. */
interface Client {
  connection: EventEmitter;
  signals: EventEmitter;
  invoke(message: Message, done: (error: unknown, result: unknown) => void): void;
  mangle(path: string, name: string, member: string): string;
  exportInterface(object: object, path: string, description: InterfaceDescription): void;
  sendSignal(path: string, name: string, member: string, signature?: string, body?: unknown[]): void;
}

export type Service = Omit<Message, 'member' | 'signature' | 'body'>;

/** Most services have one name for all three. */
export function serviceNamed(name: string, path = `/${name.replaceAll('.', '/')}`): Service {
  return { destination: name, path, interface: name };
}

const DAEMON = serviceNamed('org.freedesktop.DBus');
const PATIENCE_MS = 5000;

/** A connection to the desktop's session bus. */
export class Bus {
  readonly client: Client;
  readonly closed: Promise<void>;
  readonly close: () => void;

  /** Only a local socket: other kinds of address start a program or reach another machine. */
  constructor(address: string) {
    const [, kind, name = ''] = /^unix:(?:[^;]*,)?(path|abstract)=([^,;]+)/.exec(address) ?? [];
    if (!kind) throw new Error(`the session bus ${address} is not a local socket`);
    const stream = connect((kind === 'abstract' ? '\0' : '') + decodeURIComponent(name));
    const library = dbus as unknown as { sessionBus(options: object): Client };
    this.client = library.sessionBus({ stream, authMethods: ['EXTERNAL'] });
    this.close = () => void stream.destroy();
    this.client.connection.on('error', this.close);
    this.closed = new Promise((resolve) => stream.once('close', () => resolve()));
  }

  call(service: Service, member: string, signature?: string, body?: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`${service.destination} did not answer`)), PATIENCE_MS).unref();
      this.client.invoke({ ...service, member, signature, body }, (error, result) => {
        clearTimeout(timer);
        if (error) reject(new Error(`${service.destination} refused ${member}`, { cause: error }));
        else resolve(result);
      });
    });
  }

  onSignal(service: Service, member: string, listener: (body: unknown[]) => void, match = ''): void {
    this.client.signals.on(this.client.mangle(service.path, service.interface, member), listener);
    const rule = `type='signal',sender='${service.destination}',member='${member}'${match}`;
    this.call(DAEMON, 'AddMatch', 's', [rule]).catch(() => undefined);
  }

  /** Calls back whenever a program takes that service's name. */
  onAppearing({ destination }: Service, listener: () => void): void {
    const changed = ([name, , owner]: unknown[]): void => void (name === destination && owner && listener());
    this.onSignal(DAEMON, 'NameOwnerChanged', changed, `,arg0='${destination}'`);
  }

  own(name: string): Promise<unknown> {
    return this.call(DAEMON, 'RequestName', 'su', [name, 0]);
  }
}
