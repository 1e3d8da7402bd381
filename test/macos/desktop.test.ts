// Against stand-ins for `security` and `osascript`. The dialog's script is JavaScript, so it does run here.
import { userInfo } from 'node:os';
import { runInNewContext } from 'node:vm';
import { describe, expect, jest, test } from '@jest/globals';
import { scratchEnvironment } from '../../src/demo/environment';

const runAppleTool = jest.fn();
jest.unstable_mockModule('../../src/platform/macos/apple-tool', () => ({ runAppleTool }));
const { keychain, keychainFor } = await import('../../src/platform/macos/keychain');
const { macosDesktop } = await import('../../src/platform/macos/desktop');

const finished = (status, stdout = '', stderr = '') => ({ status, stdout, stderr });

describe('the Keychain', () => {
  const answers = (...all) => all.reduce((mock, each) => mock.mockResolvedValueOnce(each), runAppleTool.mockReset());

  test('a value goes in on standard input, never as an argument, and is read back', async () => {
    answers(finished(0), finished(0, 'fake"to\\ken\n'));
    await keychain.set('gh:github.com', '', 'fake"to\\ken');
    const [[, args, { input }], [, lookUp]] = runAppleTool.mock.calls;
    expect(input).toBe('add-generic-password -U "-s" "gh:github.com" "-a" "" "-w" "fake\\"to\\\\ken"\n');
    expect([...args, ...lookUp].join(' ')).not.toContain('fake');
  });

  test('an item that was not kept is an error', async () => {
    answers(finished(0), finished(44));
    await expect(keychain.set('s', 'a', 'fake')).rejects.toMatchObject({ code: 'CW_KEYRING' });
  });

  test.each(['a\ndelete-keychain', 'é', 'x'.repeat(5000)])(
    'a name or value that would not stay one word is refused (%#)',
    async (word) => {
      answers();
      await expect(keychain.set('s', word, 'fake')).rejects.toMatchObject({ code: 'CW_KEYRING' });
      await expect(keychain.set('s', 'a', word)).rejects.toMatchObject({ code: 'CW_KEYRING' });
      expect(runAppleTool).not.toHaveBeenCalled();
    },
  );

  test("the tour's home never reaches the person's own Keychain", async () => {
    answers();
    const tours = keychainFor(scratchEnvironment('/tmp/cw-try'));
    for (const method of ['get', 'set', 'delete'])
      await expect(tours[method]('gh:github.com', '', 'fake')).rejects.toMatchObject({ code: 'CW_KEYRING' });
    expect(runAppleTool).not.toHaveBeenCalled();
    expect(keychainFor({ HOME: `${userInfo().homedir}/` })).toBe(keychain);
  });

  test('a locked Keychain is not taken for a missing item', async () => {
    answers(finished(44), finished(36, '', 'User interaction is not allowed.\n'));
    expect(await keychain.get('s', 'a')).toBeUndefined();
    await expect(keychain.get('s', 'a')).rejects.toThrow(/locked.*User interaction is not allowed/);
  });
});

describe('the dialog', () => {
  const card = {
    ...{ id: 'r1', state: 'waiting', launcher: 'harness:codex', launcherName: 'Codex', kind: null, waiting: 1 },
    ...{ tool: 'gh', args: ['pr', 'create'], class: 'write', why: '', target: {}, cwd: '/Users/me', facts: [] },
    ...{ credential: null, reason: '"; throw 1; // é\u2028', session: 'writes', always: 'gh pr create' },
  };

  /** Each answer is a button or an error's number, and the milliseconds that it took. */
  async function ask(...answers) {
    const shown = [];
    let now = 0;
    function displayDialog(text, options) {
      const [answer, took] = answers[Math.min(shown.push({ text, ...options }), answers.length) - 1];
      now += took;
      if (typeof answer === 'number') throw Object.assign(new Error(), { errorNumber: answer });
      return { buttonReturned: answer };
    }
    const Application = { currentApplication: () => ({ activate() {}, displayDialog }) };
    runAppleTool.mockReset().mockImplementation(async (_name, _args, { input }) => {
      try {
        return finished(0, `${runInNewContext(input, { Application, Date: { now: () => now } })}\n`);
      } catch {
        return finished(1);
      }
    });
    return { outcome: await macosDesktop.showDialog(card, {}, new AbortController().signal), shown };
  }

  test("has three buttons and no default, and a caller's text stays text", async () => {
    const { outcome, shown } = await ask(['Approve Once', 900]);
    expect(outcome).toEqual({ choice: 'once' });
    expect(shown).toEqual([
      {
        text: expect.stringContaining('"; throw 1; // é'),
        withTitle: 'CmdWarden',
        buttons: ['Deny', 'Allow for session', 'Approve Once'],
        cancelButton: 'Deny',
      },
    ]);
  });

  test.each([
    ['Escape denies', [[-128, 900]], { choice: 'deny' }],
    ['a session lasts until idle', [['Allow for session', 900]], { choice: 'session', length: 'idle' }],
    [
      'a click in the first half second is asked again',
      [
        ['Approve Once', 100],
        [-128, 900],
      ],
      { choice: 'deny' },
    ],
    ['only hasty clicks approve nothing', [['Approve Once', 100]], 'dismissed'],
    ['no window server is no answer', [[-1713, 0]], 'unavailable'],
  ])('%s', async (_, answers, outcome) => expect((await ask(...answers)).outcome).toEqual(outcome));
});
