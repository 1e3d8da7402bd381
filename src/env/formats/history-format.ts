import { findSecrets } from '../../scan/find-secrets';
import { REFERENCES } from '../../secrets/reference';
import type { Format } from './format';

export const format: Format = {
  slots(_path, { text }) {
    // What was once typed may be stale, so it does not take the name that the live secret will want.
    const secrets = findSecrets(text, { eager: true }).map(({ name, value, start, end }) => ({
      key: `HISTORY_${name}`,
      value,
      start,
      end,
    }));
    const references = Array.from(text.matchAll(REFERENCES), ({ 0: value, 1: key = '', index }) => ({
      key,
      value,
      start: index,
      end: index + value.length,
    }));
    return [...secrets, ...references].sort((one, other) => one.start - other.start);
  },

  spellings: (value) => [value],
};
