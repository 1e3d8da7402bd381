import password from '@inquirer/password';

const INTERRUPTED_EXIT = 130;
const plain = (text: string): string => text;

export async function askHidden(message: string, mayBeEmpty = false): Promise<string> {
  const theme = { prefix: '', style: { message: plain, help: plain, error: plain, maskedText: '(hidden)' } };
  try {
    return await password(
      {
        message,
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
