// Real harnesses, with the Node that they ask for.
import { fetchConda, fetchNpm, needSystemPackages } from '../programs.mjs';

const node = fetchConda('node22', ['nodejs=22']);
fetchNpm(
  'harnesses',
  [
    '@anthropic-ai/claude-code@2.1.358',
    '@openai/codex@0.177.4',
    '@google/gemini-cli@0.72.0',
    '@github/copilot@1.0.102',
    'opencode-ai@1.19.5',
  ],
  `${node}/bin`,
);
// Claude Code's sandbox needs both.
fetchConda('sandbox', ['socat']);
needSystemPackages({ bwrap: 'bubblewrap' });
