import password from '@inquirer/password';

const INTERRUPTED_EXIT = 130;
const plain = (text: string): string => text;

export async function askHidden(message: string, mayBeEmpty = false): Promise<string> {
  // The line is prefix, message and masked text with spaces between, so an empty prefix would indent it.
  const theme = { prefix: message, style: { message: plain, help: plain, error: plain, maskedText: '' } };
  // An Ink screen before this one has let go of the terminal, and Node would exit under the prompt.
  process.stdin.ref();
  try {
    return await password(
      {
        message: '(hidden)',
        theme,
        toggleMask: false,
        validate: (typed) => mayBeEmpty || typed !== '' || 'Type it, or press Ctrl-C to leave.',
      },
      { output: process.stderr, clearPromptOnDone: true },
    );
  } catch (error) {
    if ((error as Error).name === 'ExitPromptError') process.exit(INTERRUPTED_EXIT);
    throw error;
  }
}
