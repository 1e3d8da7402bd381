// Runs in Windows Node. It starts each command that appears in its folder, and writes the outcome beside it.
const { spawn } = require('node:child_process');
const { readdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const folder = process.argv[2];
const seen = new Set();
// Commands share its console.
process.on('SIGINT', () => undefined);

function run(file) {
  const { command, env, input = '', verbatim } = JSON.parse(readFileSync(file, 'utf8'));
  const child = spawn(command[0], command.slice(1), {
    env: { ...process.env, ...env },
    windowsVerbatimArguments: verbatim,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => undefined).end(input);
  child.on('error', (error) => (output.stderr += error.message));
  child.on('close', (status) => {
    writeFileSync(`${file}.draft`, JSON.stringify({ status, ...output }));
    renameSync(`${file}.draft`, `${file}.done`);
  });
}

setInterval(() => {
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.json') && !seen.has(each))) {
    seen.add(name);
    run(join(folder, name));
  }
}, 50);
