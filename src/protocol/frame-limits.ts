import { CwError } from '../diagnostics/error';

/** Above the number of arguments that the kernel lets a command line hold by default. */
export const MAX_VALUES = 250_000;
export const MAX_DEPTH = 100;
/** No system has longer paths than Windows. */
export const MAX_FOLDER_LENGTH = 32_767;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** Looks at a line of JSON before it is parsed, since a few megabytes of brackets become hundreds in memory. */
export function frameExcess(line: Uint8Array): CwError | undefined {
  let [values, depth, isText] = [0, 0, false];
  for (let at = 0; at < line.length; at++) {
    const byte = line[at];
    if (byte === QUOTE) isText = !isText;
    else if (isText) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > MAX_DEPTH) return new CwError('CW_LIMIT', `a request may nest ${MAX_DEPTH} deep`);
      if (++values > MAX_VALUES)
        return new CwError('CW_LIMIT', `a request may hold ${MAX_VALUES} arguments and values`);
    }
  }
  return undefined;
}
