// Real harnesses, with the Node that they ask for.
import { fetchConda, fetchNpm } from '../programs.mjs';

const node = fetchConda('node22', ['nodejs=22']);
fetchNpm('harnesses', ['@anthropic-ai/claude-code@2.1.358'], `${node}/bin`);
