import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import { attempt } from '../../src/diagnostics/error';
import type { Agent } from '../agent';
import type { Certified } from './certificates';

const RENEW_BEFORE_MS = 30 * 24 * 3600_000;
const MAX_CONTEXTS = 256;

/** The CA that a sealed git trusts in place of a host's own. Its key stays in the vault, and no trust store has it. */
export class Authority {
  readonly folder: string;
  readonly file: string;
  private own: Promise<Certified> | undefined;
  private published = false;
  private readonly contexts = new Map<string, Promise<SecureContext>>();

  constructor(private readonly agent: Agent) {
    this.folder = join(agent.paths.run, 'ca');
    this.file = join(this.folder, 'broker.pem');
  }

  async publish(): Promise<void> {
    if (this.published && existsSync(this.file)) return;
    const { cert } = await this.certificate();
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(this.file, cert);
    this.published = true;
  }

  /** `keep` stores the certificate in the vault, which spares later agents the library that makes one. */
  contextFor(hostname: string, keep: boolean): Promise<SecureContext> {
    let context = this.contexts.get(hostname);
    if (!context) {
      if (this.contexts.size >= MAX_CONTEXTS) this.contexts.clear();
      context = this.serverCertificate(hostname, keep).then(createSecureContext);
      this.contexts.set(hostname, context);
      context.catch(() => this.contexts.delete(hostname));
    }
    return context;
  }

  /** For `cw lock`, after which no key may stay in memory. */
  forget(): void {
    this.own = undefined;
    this.contexts.clear();
  }

  /** Named after its authority too, which a clock that was far ahead may have renewed. */
  private async serverCertificate(hostname: string, keep: boolean): Promise<Certified> {
    const authority = await this.certificate();
    return this.stored(`certificate ${hostname} ${authority.expiresAt}`, keep, ({ newServerCertificate }) =>
      newServerCertificate(hostname, authority),
    );
  }

  private certificate(): Promise<Certified> {
    this.own ??= this.stored('authority', true, ({ newAuthority }) => newAuthority());
    this.own.catch(() => this.forget());
    return this.own;
  }

  private async stored(
    name: string,
    keep: boolean,
    make: (maker: typeof import('./certificates')) => Promise<Certified>,
  ) {
    const { vault } = this.agent.store;
    const held = vault.note<Certified>(name);
    if (held && held.expiresAt - Date.now() > RENEW_BEFORE_MS) return held;
    const made = await make(await import('./certificates'));
    // A server certificate can be made again, so a full disk need not stop the command.
    if (name === 'authority') vault.setNote(name, made);
    else if (keep) attempt(() => vault.setNote(name, made));
    return made;
  }
}
