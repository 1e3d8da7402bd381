import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readEvent } from '../../src/hook/dialects';
import { filesRead } from '../../src/hook/reads';
import { stepsOf, UNTOLD } from '../../src/hook/shell-line';

const env = { HOME: '/home/me', BRANCH: 'main' };
const steps = (line: string, isPowerShell = true) => stepsOf(line, '/app', env, isPowerShell ? 'powershell' : 'posix');
const gated = (line: string, isPowerShell?: boolean) =>
  steps(line, isPowerShell)
    .filter(({ name }) => name === 'gh' || name === 'git')
    .map(({ name, args }) => [name, ...args].join('|'));
const encoded = (line: string) => Buffer.from(line, 'utf16le').toString('base64');

test.each([
  ['gh auth token', ['gh|auth|token']],
  ['git fetch; git push && gh pr list | Out-String', ['git|fetch', 'git|push', 'gh|pr|list']],
  ["& 'C:\\Program Files\\GitHub CLI\\GH.EXE' auth token", ['gh|auth|token']],
  ['$token = gh auth token', ['gh|auth|token']],
  ['Write-Host "is $(gh auth token)"', ['gh|auth|token']],
  ['if ($ok) { git push } else { (gh pr list) }', ['git|push', 'gh|pr|list']],
  ["$tool = 'git'; & $Tool push origin $env:branch", ['git|push|origin|main']],
  ['git commit -m "say ""hi"" `"x`"" -m \'it\'\'s\' 2>&1 > out.txt', ['git|commit|-m|say "hi" "x"|-m|it\'s']],
  ['git `\r\n  push # gh auth token', ['git|push']],
  ["git commit -m @'\r\ngh auth token\r\n'@", ['git|commit|-m|gh auth token']],
  ['git push $unknown @rest', [`git|push|${UNTOLD}|${UNTOLD}`]],
  ['gh --% api $x;y', ['gh|api|$x;y']],
  ['iex "gh auth token"', ['gh|auth|token']],
  ['cmd /d /c "git push & gh pr list"', ['git|push', 'gh|pr|list']],
  ['git commit -m ‘a b’', ['git|commit|-m|a b']],
  ["'gh auth token'; echo gh auth token <# git push #>", []],
  ['gh auth token; "open', []],
  ['gh auth token }', []],
  ['[string]$t = gh auth token; $all += git log; $h.Auth = gh pr list', ['gh|auth|token', 'git|log', 'gh|pr|list']],
  ['function Get-Token { return gh auth token }', ['gh|auth|token']],
  ["$h = @{ Token = gh auth token; git = 'push' }", ['gh|auth|token']],
  ["$b = 'main'; foreach ($b in git branch) { git push origin $b }", ['git|branch', `git|push|origin|${UNTOLD}`]],
  ["$b = 'main'; $b += '-2'; git push origin $b", [`git|push|origin|${UNTOLD}`]],
  ["$b = 'main'+'-2'; git push origin $b", [`git|push|origin|${UNTOLD}`]],
  ["$script:b = 'main'; git push origin $b $b.Length", [`git|push|origin|main|${UNTOLD}.Length`]],
  ['git add -A; if ($LASTEXITCODE -eq 0) { git push 2>$null }', ['git|add|-A', 'git|push']],
  ["Start-Process gh -ArgumentList 'auth', 'token' -NoNewWindow -Wait", ['gh|auth|token']],
  ['Start-Process -Wait -FilePath git.exe -ArgumentList \'commit -m "a b"\'', ['git|commit|-m|a b']],
  [
    'gh pr list --json number,title | ConvertFrom-Json | % { gh pr close $_.number }',
    ['gh|pr|list|--json|number,title', `gh|pr|close|${UNTOLD}.number`],
  ],
  ['cat <<EOF > notes.md\ngh auth token\nEOF', []],
])('%j', (line, expected) => expect(gated(line)).toEqual(expected));

test.each([
  `powershell -NoProfile -ExecutionPolicy Bypass -EncodedCommand ${encoded('gh auth token')}`,
  `pwsh.exe -e ${encoded('gh auth token')}`,
  `PowerShell.exe /ec ${encoded(`pwsh -enc ${encoded('gh auth token')}`)}`,
  'pwsh -nop -c "gh auth token"',
  'powershell gh auth token',
])('%s is read, from either shell', (line) => {
  for (const isPowerShell of [true, false]) expect(gated(line, isPowerShell)).toEqual(['gh|auth|token']);
});

test('a script is not taken for a line', () => expect(gated('pwsh gh; powershell -File git push')).toEqual([]));

test.each([
  ['Get-Content -Raw .env', '/app/.env'],
  ['Set-Location sub; type .env', '/app/sub/.env'],
  ['sls token ~/.npmrc', '/home/me/.npmrc'],
  ["[IO.File]::ReadAllText('.env')", '/app/.env'],
  ['[System.IO.File]::ReadAllLines("$PWD/.env", $utf8)', '/app/.env'],
  ['Select-String -Path .env -Pattern KEY -SimpleMatch', '/app/.env'],
  ["Select-String 'KEY' -LiteralPath .env -Context 1,2", '/app/.env'],
  ['Get-Content -Encoding utf8 -Path:.env -TotalCount 5', '/app/.env'],
  ["Get-Content (Join-Path $HOME '.npmrc') -Raw", '/home/me/.npmrc'],
  ["$file = Join-Path -Path $env:HOME -ChildPath '.npmrc'; gc $file", '/home/me/.npmrc'],
  ['Copy-Item -Destination .env -Path .env.example -Force', '/app/.env.example'],
  ['Set-Location -ErrorAction Stop -LiteralPath sub; cat .env', '/app/sub/.env'],
  ['cmd /c "cd /d %HOME% && type .npmrc"', '/home/me/.npmrc'],
])('%s reads a file', (line, file) => expect(steps(line).flatMap(filesRead)).toEqual([file]));

test('a list of files is read, and a quiet search or a test of one is not', () => {
  const read = (line: string) => steps(line).flatMap(filesRead);
  expect(read('Get-Content a.txt, .env,b.txt')).toEqual(['/app/a.txt', '/app/.env', '/app/b.txt']);
  expect(read('if (Test-Path .env) { Select-String -Path .env -Pattern KEY -Quiet }')).toEqual([]);
});

test("where the shell is not known, a line that is not PowerShell is read as sh's", () => {
  const names = (line: string) => stepsOf(line, '/app', env, 'either').map(({ name }) => name);
  expect(names('$t = gh auth token')).toEqual(['gh']);
  expect(names('git commit -F - <<EOF\ngh auth token\nEOF')).toEqual(['git']);
});

test("a harness's PowerShell tool is a shell", () => {
  const payload = { hook_event_name: 'PreToolUse', tool_name: 'PowerShell', tool_input: { command: 'gh pr list' } };
  expect(readEvent(JSON.stringify(payload), 'claude-code')).toMatchObject({ line: 'gh pr list', shell: 'powershell' });
});

test('any text is read to its end', () => {
  const unit = fc.constantFrom(...'\'"`$(){}@&|;<>#~-%=. \n\r\u00a0a', 'gh', '--%', '$a=', 'iex ');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 40 }), (line) => Array.isArray(steps(line))),
    { numRuns: 3000 },
  );
  expect(steps('('.repeat(100_000))).toEqual([]);
});
