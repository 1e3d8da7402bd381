import { randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { AuditLog } from '../src/audit/log';
import { attempt, CwError, toCwError } from '../src/diagnostics/error';
import { assertKnownVersion, readJson, writeJson } from '../src/home/files';
import type { HomePaths } from '../src/home/paths';
import { type Horizon, readHorizon } from '../src/home/throwaway';
import { loadPacksAsFound, loadSealedPacks } from '../src/packs/kept';
import type { Keyring } from '../src/platform/types';
import { emptyPolicy } from '../src/policy/defaults';
import { LAUNCHER_KINDS, type Policy } from '../src/policy/types';
import { damagedVault, hasVault, readVault, readVaultFile, writeVaultFiles } from '../src/vault/file';
import { KEY_BYTES } from '../src/vault/seal';
import { keyFromSystem, opensByItself, type Slot, wrongSecret } from '../src/vault/slots';
import type { VaultState } from '../src/vault/types';
import { Vault } from '../src/vault/vault';

/** `policy.json` counts only while it equals this sealed copy. `previous` lets a crash between the two writes heal. */
interface PolicyNote {
  policy: Policy;
  previous?: Policy;
}

interface KeyringAttempt {
  /** The caller's session bus. Another one is worth a new attempt at once. */
  bus: string | undefined;
  done: Promise<void>;
  retryAt: number;
  failure?: CwError;
}

const KEYRING_RETRY_MS = 3000;

/** The vault and the policy, and whether they can be used. */
export class Store {
  unlocked: Vault | undefined;
  /** Until the vault has opened, this is the file as found: good for naming launchers, and for nothing that grants. */
  policy: Policy;
  horizon: Horizon;
  private tampered = false;
  /** The vault's file reads well, but its seals did not open with the right key. */
  private hasBrokenSeal = false;
  private lockedByPerson: boolean;
  private keyringAttempt: KeyringAttempt | undefined;

  constructor(
    private readonly paths: HomePaths,
    private readonly audit: AuditLog,
    private readonly onOpen: () => void,
  ) {
    this.policy = this.policyAsFound();
    this.horizon = readHorizon(paths);
    this.lockedByPerson = existsSync(paths.locked);
    loadPacksAsFound(paths);
  }

  get state(): VaultState {
    if (this.unlocked) return 'unlocked';
    return hasVault(this.paths) ? (attempt(() => this.slots) && !this.hasBrokenSeal ? 'locked' : 'damaged') : 'absent';
  }

  get slots(): Slot[] {
    return this.unlocked?.slots ?? readVault(this.paths).slots;
  }

  /** The open vault, or the refusal that says why it is not. */
  get vault(): Vault {
    if (this.unlocked) return this.unlocked;
    if (!hasVault(this.paths)) {
      throw new CwError(
        'CW_LOCKED',
        'there is no vault yet',
        "`cw setup`, in the person's own terminal, makes it. So do `cw harden TOOL` and `cw unlock`.",
      );
    }
    readVault(this.paths);
    if (this.hasBrokenSeal) throw damagedVault(this.paths.vault);
    const failure = this.keyringAttempt?.failure;
    if (failure && failure.code !== 'CW_KEYRING') throw failure;
    throw new CwError('CW_LOCKED', `the vault is locked${failure ? `, and ${failure.message}` : ''}`);
  }

  /** Why nothing but `local` commands can be decided now, if that is so. */
  get obstacle(): CwError | undefined {
    try {
      return this.vault && this.tampered ? this.tamperedError : undefined;
    } catch (error) {
      return toCwError(error);
    }
  }

  get tamperedError(): CwError {
    return new CwError('CW_TAMPERED', `${this.paths.policy} was edited, damaged or removed behind the agent's back`);
  }

  /** `records` and `policy` are those of a backup. */
  async create(makeSlots: (key: Buffer) => Promise<Slot[]>, records = {}, policy = emptyPolicy()): Promise<void> {
    const key = randomBytes(KEY_BYTES);
    const slots = await makeSlots(key);
    if (hasVault(this.paths)) throw new CwError('CW_RETRY', 'another command has just made the vault');
    this.horizon = readHorizon(this.paths);
    writeJson(this.paths.policy, policy);
    const vault = Vault.create(this.paths, key, slots, { ...records, policy: { policy }, horizon: this.horizon });
    this.policy = policy;
    this.audit.open(vault.derivedKey('audit'), true);
    loadSealedPacks(this.paths, vault);
    this.unlocked = vault;
    this.confirmUnlock();
  }

  open(key: Buffer): void {
    // Anyone can put a slot of their own in the file, but it cannot hold this vault's key.
    if (this.unlocked && !timingSafeEqual(key, this.unlocked.key)) throw wrongSecret();
    if (this.unlocked) return;
    const content = readVault(this.paths);
    const vault = attempt(() => Vault.open(this.paths, key, content));
    this.hasBrokenSeal = !vault;
    if (!vault) throw damagedVault(this.paths.vault);
    const { policy, previous } = vault.note<PolicyNote>('policy') ?? { policy: emptyPolicy() };
    assertKnownVersion(this.paths.policy, policy.version, emptyPolicy().version);
    this.horizon = vault.note<Horizon>('horizon') ?? this.horizon;
    this.policy = policy;
    if (previous && isDeepStrictEqual(this.policyOnDisk(), previous)) attempt(() => this.rewritePolicy());
    this.tampered = !this.isPolicyOnDisk();
    if (policy.auditExport) this.audit.neededAfter = 0;
    this.audit.open(vault.derivedKey('audit'), false);
    loadSealedPacks(this.paths, vault);
    this.unlocked = vault;
    this.onOpen();
  }

  /** A person opened the vault, so the keyring may do so from now on. */
  confirmUnlock(): void {
    this.lockedByPerson = false;
    rmSync(this.paths.locked, { force: true });
  }

  get isLockedByPerson(): boolean {
    return this.lockedByPerson && !this.unlocked;
  }

  lock(): void {
    attempt(() => this.unlocked?.rescue());
    this.audit.close();
    this.unlocked?.key.fill(0);
    this.unlocked = this.keyringAttempt = undefined;
    this.lockedByPerson = true;
    writeFileSync(this.paths.locked, '');
  }

  /** Opens a vault that has a keyring or systemd slot, unless a person locked it. Callers share one attempt. */
  async openWithKeyring(bus: string | undefined, keyring: Keyring): Promise<void> {
    if (this.unlocked || this.lockedByPerson) return;
    if (!attempt(() => this.slots)?.some(opensByItself)) return;
    const last = this.keyringAttempt;
    if (last && last.bus !== bus) await last.done;
    if (this.unlocked) return;
    if (!this.keyringAttempt || this.keyringAttempt.bus !== bus || performance.now() > this.keyringAttempt.retryAt) {
      const current: KeyringAttempt = { bus, retryAt: Infinity, done: Promise.resolve() };
      current.done = Promise.resolve()
        .then(() => keyFromSystem(this.slots, keyring))
        .then((key) => (this.lockedByPerson ? undefined : this.open(key)))
        .catch((error: unknown) => void (current.failure = toCwError(error)))
        .finally(() => (current.retryAt = performance.now() + KEYRING_RETRY_MS));
      this.keyringAttempt = current;
    }
    await this.keyringAttempt.done;
  }

  changePolicy(change: (policy: Policy) => void): void {
    const policy = structuredClone(this.policy);
    change(policy);
    // As it will read back, with no undefined fields.
    const saved = JSON.parse(JSON.stringify(policy)) as Policy;
    this.vault.setNote('policy', { policy: saved, previous: this.policy } satisfies PolicyNote);
    this.policy = saved;
    this.rewritePolicy();
  }

  isPolicyOnDisk(): boolean {
    return isDeepStrictEqual(this.policyOnDisk(), this.policy);
  }

  rewritePolicy(): void {
    writeJson(this.paths.policy, this.policy);
    this.tampered = false;
  }

  /** Puts back a damaged vault, from memory or from its second copy. The damaged file is kept. */
  restoreVault(): void {
    if (this.unlocked) return this.unlocked.rewrite();
    const copy = attempt(() => readVaultFile(this.paths.vaultCopy));
    if (!copy) {
      const fix = `Run \`cw agent stop\` and move ${this.paths.root} away. Then run \`cw restore FILE\` with a backup, or log in again.`;
      throw new CwError('CW_VAULT_DAMAGED', 'the vault and its second copy are both damaged', fix);
    }
    attempt(() => renameSync(this.paths.vault, `${this.paths.vault}.damaged`));
    writeVaultFiles(this.paths, copy);
    this.keyringAttempt = undefined;
    this.hasBrokenSeal = false;
  }

  /** The entries of the file that have the right shape. Its levels and rules are left out. */
  private policyAsFound(): Policy {
    const found = (hasVault(this.paths) ? this.policyOnDisk() : undefined) as Partial<Policy> | undefined;
    const launchers = Object.entries(found?.launchers ?? {})
      .filter(([, enrolment]) => LAUNCHER_KINDS.includes(enrolment?.kind))
      .map(([key, enrolment]) => [key, { ...enrolment, levels: {} }] as const);
    const pins = Object.entries(found?.pins ?? {}).filter(([, pin]) => typeof pin?.path === 'string');
    return { ...emptyPolicy(), launchers: Object.fromEntries(launchers), pins: Object.fromEntries(pins) };
  }

  private policyOnDisk(): unknown {
    return attempt(() => readJson(this.paths.policy));
  }
}
