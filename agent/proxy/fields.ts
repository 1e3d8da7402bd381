import { visit } from 'jsonc-parser/lib/esm/main.js';
import { fromRaw, toRaw } from '../../src/common/user-files';
import { attempt } from '../../src/diagnostics/error';
import { applyEdits } from '../../src/env/text-file';

/** A text value in a query or a body. Offsets count bytes, and the text around a field is never rewritten. */
export interface Field {
  /** In JSON, the keys from the top with dots between them. */
  name: string;
  value: string;
  start: number;
  end: number;
  /** Another value as it would stand between `start` and `end`. */
  encode(value: string): string;
}

/** Each takes one character for each byte. */
type Reader = (raw: string) => Field[];

const MULTIPART = /^multipart\/form-data; *boundary=("?)([\w'()+,./:=?-]+)\1$/i;
const PART_HEAD = /^\r\ncontent-disposition: *form-data; *name="([^"\\\r\n]*)"\r\n(?:content-type:[^\r\n]*\r\n)?\r\n/i;
/** Longer than any placeholder or method, however it is escaped. */
const MAX_VALUE_LENGTH = 1024;

export const formFields: Reader = (raw) =>
  [...raw.matchAll(/(?<=^|&)([^&=]*)=([^&]{0,1024})(?=&|$)/g)].map(({ 0: pair, 2: text = '', index }) => {
    const [[name, value] = ['', '']] = new URLSearchParams(`&${fromRaw(pair)}`);
    const end = index + pair.length;
    return { name, value, start: end - text.length, end, encode: encodeURIComponent };
  });

/** Some servers read JSON or XML whatever the type says, and there `&key=…&` could stand inside a comment's text. */
const formBodyFields: Reader = (raw) =>
  /^[\w%.*-]+[=[&]/.test(raw) ? formFields(raw) : formFields(raw).filter(({ name }) => name === '_method');

const jsonFields: Reader = (raw) => {
  const fields: Field[] = [];
  // Most bodies hold nothing of interest, and a long one takes a while to read.
  if (!/cw:|_method|\\u00[2-7]/.test(raw) || attempt(() => JSON.parse(raw) as unknown) === undefined) return fields;
  const encode = (value: string): string => toRaw(JSON.stringify(value));
  visit(raw, {
    onLiteralValue(value: unknown, start, length, _line, _column, pathOf) {
      if (typeof value !== 'string' || length > MAX_VALUE_LENGTH) return;
      fields.push({ name: fromRaw(pathOf().join('.')), value, start, end: start + length, encode });
    },
  });
  return fields;
};

/** Only parts that every parser reads alike: a plain name and no file. */
function multipartFields(raw: string, boundary: string): Field[] {
  if (!raw.startsWith(`--${boundary}\r\n`)) return [];
  const delimiter = `\r\n--${boundary}`;
  let offset = boundary.length + '--'.length;
  return raw
    .slice(offset)
    .split(delimiter)
    .slice(0, -1)
    .flatMap((part) => {
      const end = offset + part.length;
      offset = end + delimiter.length;
      const [head, name = ''] = (part.length <= 2 * MAX_VALUE_LENGTH && PART_HEAD.exec(part)) || [];
      if (!head) return [];
      const value = part.slice(head.length);
      return [{ name: fromRaw(name), value, start: end - value.length, end, encode: toRaw }];
    });
}

export function boundaryOf(type = ''): string | undefined {
  return MULTIPART.exec(type)?.[2];
}

/** Undefined for a type of body that has no fields. */
export function readerFor(type = ''): Reader | undefined {
  const boundary = boundaryOf(type);
  if (boundary) return (raw) => multipartFields(raw, boundary);
  if (/^application\/x-www-form-urlencoded *(;|$)/i.test(type)) return formBodyFields;
  return /^application\/([\w.-]+\+)?json *(;|$)/i.test(type) ? jsonFields : undefined;
}

export function withValues(raw: string, changes: [Field, string][]): string {
  return applyEdits(
    raw,
    changes.map(([field, value]) => ({ ...field, text: field.encode(value) })),
  );
}
