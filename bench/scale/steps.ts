import type { PageApi } from '../../src/protocol/console';
import type { Call } from '../clients';
import { SILENT } from '../timer';
import { type Sizes, textOf } from './home';

/** A line of bash, what it must print, and an untimed line before it. `home.ts` makes the files and variables. */
export type Step = [line: string, output: RegExp, before?: string];

export const NOT_TIMED: Record<string, string> = {
  gate: 'it waits for a person; the console section times its card',
};

const PASSPHRASE = '--stdin < ~/passphrase';
const OWN_TOOLS = 'PATH=$TOOLS';
const askToCreate = (title: string): string => `node $HARNESS gh issue create -b Body -t ${title} 2>&1`;
const newCard = (title: string): string => `id=$(${askToCreate(title)} | grep -oPm1 'cw approve \\K\\w+')`;
const DONE = /✓/;

/** In order. Each round leaves the home as it found it. */
export const STEPS: Step[] = [
  ['cw whoami', /terminal/],
  ['cw agent status', /running/i],
  ['cw doctor', /vault/i],
  ['cw completion bash', /complete /],
  ['cw explain -- git push origin $WORDS', /write/],
  ['cw explain --stdin < ~/commands', /"class":"read"/],

  ['cw requests', /issue create/, `for n in $(seq $WAITING); do ${askToCreate('waiting-$n')}; done; true`],
  ['cw approve $id', DONE, newCard('approved')],
  ['cw deny $id', DONE, newCard('denied')],
  ['cw policy sessions', /session/i],
  ['cw policy suggest', /./],
  ['cw policy list', /owner-1/],
  ['cw policy allow gh pr list --repo bench/a', DONE],
  ['cw policy ask gh pr list --repo bench/b', DONE],
  ['cw policy deny gh pr list --repo bench/c', DONE],
  ['cw policy remove $id', DONE, `id=$(cw policy deny gh --repo bench/d --json | grep -oP '"id": "\\K\\w+')`],
  ['cw policy enroll --kind app --key exe:/opt/new', DONE],
  ['cw policy set exe:/opt/new gh read', DONE],
  ["cw grant exe:/opt/new --branch 'agent/*' --for 1h", DONE],
  ['cw policy unenroll --key exe:/opt/new', DONE],
  ['cw policy sync $TEAM', /Now at version 1/, 'cw policy sync --off'],
  [`bash --norc -i <<< 'cw me ${PASSPHRASE}'`, /is a terminal until/],

  ['cw audit', /policy/],
  ['cw audit --search nowhere', /No /],
  ['cw audit --json > /dev/null', SILENT],
  ['cw audit verify', /\d/],

  ['cw save NEW < ~/passphrase', DONE],
  ['cw read NEW', /horse/],
  ['cw inject +NEW -- cat ~/text', /build log/],
  ['cw delete NEW', DONE],
  ['cw secrets', /SECRET_1/],
  ['cw env import ~/app/.env', DONE],
  ['cw inject --env-file ~/app/.env -- true', SILENT, 'cd ~/app'],
  ['cw env undo ~/app/.env', DONE, 'cd ~/widgets'],
  ['cw scan ~/source', /./],
  ['cw canary', DONE],
  ['cw canary plant --name OTHER_TOKEN', DONE],
  ['cw canary list', /OTHER_TOKEN/],
  ['cw canary clear', /No launcher/],
  ['cw canary remove', DONE],

  ['cw pack new draft', /draft.pack.json/, 'rm -f draft.pack.json'],
  ['cw pack test ~/forge.pack.json', /all right/],
  ['cw pack add ~/forge.pack.json', DONE],
  ['cw pack list', /forge/],
  ['cw pack remove forge', DONE],
  ['cw harness list', /claude/],
  ['cw harness show codex', /Codex/],
  ['cw harness mcp-snippet codex', /mcp/],
  ['cw harness codeguard-plan cursor', /CodeGuard/],
  ['cw mcp install claude', DONE],
  ['cw mcp serve', SILENT],
  ['cw mcp uninstall claude', DONE],
  ['cw hook install claude', DONE],
  ['cw hook run claude < ~/before.json', SILENT],
  ['cw hook run claude < ~/after.json', SILENT],
  ['cw hook uninstall claude', DONE],
  ['cw run claude --command /bin/true', /(?:)/],
  ['cw autostart on', DONE],
  ['cw autostart off', DONE],
  ['cw vault --no-open', /#link=/],

  ['git rev-parse HEAD -- $WORDS', /^[0-9a-f]{40}/],
  ['gh pr view $WORDS', SILENT],
  ["git push origin 'refs/heads/many/*'", /new branch/],
  ["git push --prune origin 'refs/heads/none/*:refs/heads/many/*'", /deleted/],
  ['cw undo --yes', /Restored/],
  [
    'git credential fill <<< url=https://github.com',
    /password=/,
    "git push -q --prune origin 'refs/heads/none/*:refs/heads/many/*'",
  ],
  ['docker-credential-cmdwarden get <<< registry.example.com', /fake-identity-token/],
  ['cmdwarden-credential aws default', /AKIAFAKE/],
  [
    'ssh-keygen -Y sign -n file -f ~/.ssh/id_ed25519.pub < ~/text',
    /SSH SIGNATURE/,
    'export SSH_AUTH_SOCK=~/.cmdwarden/run/ssh.sock',
  ],
  ['cw proxy env', /HTTPS_PROXY/, 'unset SSH_AUTH_SOCK'],
  [
    'curl -fsS "${proxy[@]}" -H "Authorization: cw://API" -T ~/text https://$API',
    /^{}$/,
    'proxy=($(eval "$(cw proxy env)"; echo -x $CW_PROXY --cacert $CW_PROXY_CA))',
  ],
  ['cw proxy stop', DONE],

  ['cw unharden gh git', DONE],
  [`${OWN_TOOLS} cw harden gh git`, DONE],
  ['cw harden --list', /git/],
  ['cw passkey', /passkey/],
  [`cw passkey reset ${PASSPHRASE}`, DONE],
  ['cw slots remove recovery', DONE],
  ['cw slots add recovery', DONE],
  ['cw slots', /passphrase/],
  [`cw backup --force ~/backup ${PASSPHRASE}`, DONE],
  [`cw restore ~/backup ${PASSPHRASE}`, DONE],
  ['cw lock', /./],
  ['cw agent stop', /./],
  ['cw agent start', /./],
  [`cw unlock ${PASSPHRASE}`, /./],
];

/** These run once, after all else. */
export const LAST_STEPS: Step[] = [
  ['cw audit export $COLLECTOR', DONE],
  ['PATH=$REAL_GH:$PATH cw try', /harness/, 'cw audit export --off'],
  ['cw uninstall --yes --export ~/secrets.json', DONE],
  [`${OWN_TOOLS} cw setup --yes ${PASSPHRASE}`, DONE, 'hash -r'],
];

export const mcpCalls = (sizes: Sizes): Call[] => [
  ['list_allowed', {}, /owner-1/],
  ['explain_command', { command: `git push origin ${'branch '.repeat(sizes.arguments)}` }, /write/],
  ['list_secrets', {}, /SECRET_1/],
  ['describe_secret', { name: 'SECRET_1' }, /SECRET_1/],
  ['last_denial', {}, /CW_NO_GATE/],
  ['scan_text', { text: textOf(sizes) }, /findings/],
  ['run_with_secrets', { command: ['true'], secrets: ['SECRET_0'] }, /exitCode\W+0/],
];

/** The console's other methods are those of `cw`. */
const PAGE: { [Method in keyof PageApi]: PageApi[Method]['params'] } = {
  'page.audit': { limit: 100, search: 'nowhere' },
  'page.usage': { since: new Date(0).toISOString() },
  'page.secrets': {},
  'page.tools': {},
  'page.scan': {},
  'page.fix': { ids: [] },
  'page.doctor': { fix: false },
};
export const CONSOLE_CALLS = Object.entries(PAGE).map(([method, params]): Call => [method, params, /^{"result"/]);
