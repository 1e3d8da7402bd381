// Wine has one account and keeps no file's rules. Loaded before the agent or `cw`, this stands in for those answers of
// Windows: Codex's accounts exist, a process with RUNS_AS belongs to that account, and rules are written to a file.
const { readFileSync, renameSync, writeFileSync } = require('node:fs');

const RULES = 'C:\\file-rules.json';
const ACCOUNTS = [
  { name: 'CodexSandboxOffline', sid: 'S-1-5-21-0-0-0-1005', isUser: true },
  { name: 'CodexSandboxOnline', sid: 'S-1-5-21-0-0-0-1006', isUser: true },
];

function standIns(real) {
  const pids = new Map();
  const rules = () => JSON.parse(readFileSync(RULES, 'utf8'));
  const runsAs = (pid) => /\0RUNS_AS=([^\0]+)/.exec(`\0${real.processParameters(pid)?.environment}`)?.[1];
  return {
    findAccount: (given) =>
      ACCOUNTS.find(({ name, sid }) => [name, sid].includes(given.split('\\').at(-1))) ?? real.findAccount(given),
    servePipe: (id, text, onClient) =>
      real.servePipe(id, text, (client) => (pids.set(client.fd, client.pid), onClient(client))),
    pipeUser: (fd) => runsAs(pids.get(fd)) ?? real.pipeUser(fd),
    processUser: (pid) => (runsAs(pid) ? null : real.processUser(pid)),
    setFileRules(path, text) {
      real.setFileRules(path, text);
      writeFileSync(`${RULES}.new`, JSON.stringify({ ...rules(), [path.slice(4)]: text }));
      renameSync(`${RULES}.new`, RULES);
    },
  };
}

const { dlopen } = process;
process.dlopen = (addon, file) => {
  dlopen(addon, file);
  addon.exports = { ...addon.exports, ...standIns(addon.exports) };
};
