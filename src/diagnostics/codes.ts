const NO_WORKAROUND = 'Do not retry it another way or work around the gate.';

/** Every code that CmdWarden reports, with its default fix. `docs/diagnostics.md` is checked against this list. */
export const FIXES = {
  CW_DENIED: `The person said no. ${NO_WORKAROUND} Ask them what they want instead.`,
  CW_POLICY: `${NO_WORKAROUND} The person can see why with \`cw explain\`, and the rules with \`cw policy list\`.`,
  CW_NO_GATE: `Ask the person to approve it in their own terminal, then run the same command again. ${NO_WORKAROUND}`,
  CW_TIMEOUT: `Ask the person to approve it in their own terminal, then run the same command again. ${NO_WORKAROUND}`,
  CW_LOCKED: `Ask the person to run \`cw unlock\` in their own terminal. The login is fine. ${NO_WORKAROUND}`,
  CW_SANDBOXED:
    'Run the command on its own, with no pipe or prefix, outside the sandbox, or ask the person to let it out ' +
    'with `cw hook install HARNESS --sandbox`. The login is fine. Do not look for another credential.',
  CW_NO_CONFINEMENT: 'Add --no-confine to start it guarded, but free to do all that you can. See docs/run.md.',
  CW_NO_AGENT: `Ask the person to run \`cw agent start\`, then \`cw doctor\`. The login is fine. ${NO_WORKAROUND}`,
  CW_PIN_CHANGED: `Ask the person to check the new binary and accept it with \`cw harden TOOL\`. ${NO_WORKAROUND}`,
  CW_TAMPERED: `Ask the person to run \`cw doctor --fix\`, which restores the sealed copy. ${NO_WORKAROUND}`,
  CW_HOST: `A credential goes only to its own host. Ask the person to log in to this one. ${NO_WORKAROUND}`,
  CW_SCOPE: `Run that action as a command of its own, so that it is decided by itself. Do not work around the gate.`,
  CW_CANARY: `Tell the person what you did. They lift the block with \`cw canary clear\`. ${NO_WORKAROUND}`,
  CW_EXPIRED: 'Ask the person to log in again in their own terminal. Do not look for another credential.',
  CW_RUN_ENDED: 'A placeholder works only inside the run that got it. Run the command again through its shim.',
  CW_TEAM_POLICY: "The team's maintainer corrects and signs the file. Until then the last good policy applies.",
  CW_MOVED: 'Look at the new commits, then restore the old value by hand.',
  CW_RETRY: 'Run the same command again.',
  CW_UPSTREAM: 'Check the network and the server. Before you repeat a write, check whether it arrived.',
  CW_CERTIFICATE:
    'If the server uses a private CA, the person sets SSL_CERT_FILE to it and runs the command once in their own ' +
    'terminal. Do not turn verification off.',
  CW_PASSPHRASE: 'Try again with the passphrase, or with the recovery code that was shown when the vault was made.',
  CW_PASSKEY: 'The person runs `cw vault` and approves it there. If the passkey is lost, they run `cw passkey reset`.',
  CW_LINK: 'Run `cw vault` in your terminal for a new link.',
  CW_NO_BROWSER: 'Run `cw vault` in a terminal on the desktop.',
  CW_KEYRING: 'Unlock the system keyring, or use the passphrase or recovery code with `cw unlock`.',
  CW_VAULT_DAMAGED: 'Run `cw doctor --fix`, which restores the vault from its second copy.',
  CW_BACKUP_DAMAGED: 'Use another copy of the backup. Nothing was changed.',
  CW_JOURNAL_DAMAGED: 'Run `cw doctor --fix`, which restores the journal from its sealed copy.',
  CW_AUDIT_BROKEN: 'Keep the files as evidence. `cw doctor --fix` sets them aside and starts a new chain.',
  CW_NEWER_FORMAT: 'Install the newer CmdWarden that wrote this file.',
  CW_STORAGE: 'Free some space or make the folder writable, then run the command again.',
  CW_NO_TOOL: 'Install the tool and run `cw harden TOOL`, or remove its shim with `cw unharden TOOL`.',
  CW_NO_SECRET: '`cw secrets` lists the names, and the person adds one with `cw save NAME`.',
  CW_EXISTS: 'Choose another name, or add --force to replace its value for good.',
  CW_SOURCE: 'Ask the person to check that `op read` gives this reference in their own terminal.',
  CW_CONFIG: 'Correct that file, then run the command again. It was left as it is.',
  CW_LIMIT: 'Send less at once. The limits are listed in docs/diagnostics.md.',
  CW_PROTOCOL: 'Run `cw agent stop`, then the command again.',
  CW_UNSUPPORTED: 'docs/platforms.md says what each system has.',
  CW_USAGE: 'See `cw --help`.',
  CW_INTERNAL: 'This is a fault in CmdWarden. Run `cw doctor`, and report it with the message above.',
} as const;

export type Code = keyof typeof FIXES;
