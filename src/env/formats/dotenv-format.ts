import { checkedAssignments, parseEnvFile } from '../env-file';
import { quoteOf } from '../text-file';
import type { Format } from './format';

function readsAs(spelling: string, value: string): boolean {
  const { assignments, problems } = parseEnvFile(`A=${spelling}`);
  return problems.length === 0 && assignments[0]?.value === value;
}

export const format: Format = {
  slots: checkedAssignments,

  spellings(value, like) {
    const bodies = [value, value.replaceAll('\n', '\\n').replaceAll('\r', '\\r'), value.replaceAll('\n', '\r\n')];
    const all = [quoteOf(like), "'", '"', '`', ''].flatMap((quote) => bodies.map((body) => quote + body + quote));
    return [...new Set(all)].filter((spelling) => readsAs(spelling, value));
  },
};
