import type { MessagePort, Worker } from 'node:worker_threads';
import { errorFrame, errorIn } from '../../src/protocol/error-frame';
import type { ErrorFrame } from '../../src/protocol/frames';

type Message = { id: number } & ({ request: unknown } | { cancel: true } | { result: unknown } | ErrorFrame);

/** Requests and answers between two threads, in both directions. */
export class Channel<Sent, Received> {
  private readonly asked = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private readonly answering = new Map<number, AbortController>();
  private lastId = 0;

  constructor(
    private readonly port: MessagePort | Worker,
    private readonly handle: (request: Received, signal: AbortSignal) => Promise<unknown>,
  ) {
    port.on('message', (message: Message) => void this.receive(message));
  }

  ask(request: Sent, cancelled?: Promise<void>): Promise<unknown> {
    const id = ++this.lastId;
    this.port.postMessage({ id, request });
    void cancelled?.then(() => this.asked.has(id) && this.port.postMessage({ id, cancel: true }));
    return new Promise((resolve, reject) => this.asked.set(id, { resolve, reject })).finally(() =>
      this.asked.delete(id),
    );
  }

  fail(error: Error): void {
    for (const { reject } of this.asked.values()) reject(error);
  }

  private async receive(message: Message): Promise<void> {
    const { id } = message;
    if ('result' in message) return this.asked.get(id)?.resolve(message.result);
    if ('cancel' in message) return this.answering.get(id)?.abort();
    if ('error' in message) return this.asked.get(id)?.reject(errorIn(message));
    const controller = new AbortController();
    this.answering.set(id, controller);
    const reply = await this.handle(message.request as Received, controller.signal).then(
      (result) => ({ result }),
      (error: unknown) => (controller.signal.aborted ? { result: null } : errorFrame(error)),
    );
    this.answering.delete(id);
    this.port.postMessage({ id, ...reply });
  }
}
