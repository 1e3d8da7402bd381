import { MIN_SECRET_LENGTH } from './finder';

/** Below this, not even the value itself is masked in a command's output. */
export const MIN_MASKED_LENGTH = 4;
/** A shorter line of a multi-line value, such as `"type": "user",`, is too ordinary to mask alone. */
const MIN_LINE_LENGTH = 16;
/** A large value does without the forms that differ from another only in their last characters. */
export const LARGE_BYTES = 4096;

const unitEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
const percentEscape = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;

/** At each of the three alignments, the characters that the value alone decides, and those with the stream's end. */
function base64Forms(bytes: Buffer): string[] {
  const forms = [0, 1, 2].flatMap((lead) => {
    const whole = Buffer.concat([Buffer.alloc(lead), bytes]).toString('base64');
    const start = Math.ceil((lead * 4) / 3);
    const core = whole.slice(start, Math.floor(((lead + bytes.length) * 4) / 3));
    return bytes.length > LARGE_BYTES ? [core] : [core, whole.slice(start), whole.slice(start).replace(/=+$/, '')];
  });
  return [...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))];
}

/** As JavaScript, RFC 3986, Python's `quote` and HTML forms write it, and in lower case as curl and .NET do. */
function urlForms(bytes: Buffer): string[] {
  const value = bytes.toString();
  const loose = encodeURIComponent(value);
  const strict = loose.replace(/[!'()*]/g, percentEscape);
  const form = new URLSearchParams({ v: value }).toString().slice('v='.length);
  const forms = [loose, strict, strict.replaceAll('%2F', '/'), strict.replaceAll('%20', '+'), form, encodeURI(value)];
  return [...forms, ...forms.map((text) => text.replace(/%[0-9A-F]{2}/g, (escape) => escape.toLowerCase()))];
}

/** As JavaScript, Python, PHP and Go write it. */
function jsonForms(value: string): string[] {
  const plain = JSON.stringify(value).slice(1, -1);
  const ascii = plain.replace(/[^ -~]/g, unitEscape);
  const slashed = [plain, ascii].map((form) => form.replaceAll('/', '\\/'));
  return [plain, ascii, ...slashed, plain.replace(/[<>&\u2028\u2029]/g, unitEscape)];
}

/** As a terminal shows it, and line by line, since logs indent and cut. */
function lineForms(value: string): string[] {
  if (!value.includes('\n')) return [];
  const lines = value.split('\n').map((line) => line.trim());
  const telling = lines.filter((line) => line.length >= MIN_LINE_LENGTH && !/^-----(BEGIN|END) /.test(line));
  return [value.replaceAll('\n', '\r\n'), ...telling];
}

/** The value, and each encoding of it that is long enough to be told from ordinary text. */
export function formsOf(value: string): { exact: string[]; wrappable: string[] } {
  const telling = (forms: string[]): string[] => [...new Set(forms)].filter((form) => form.length >= MIN_SECRET_LENGTH);
  if (value.length < MIN_MASKED_LENGTH) return { exact: [], wrappable: [] };
  const bytes = Buffer.from(value);
  const hex = bytes.toString('hex');
  const escaped = telling([value.trim(), ...urlForms(bytes), ...jsonForms(value), ...lineForms(value)]);
  return {
    exact: [value, ...escaped.filter((form) => form !== value)],
    wrappable: telling([hex, hex.toUpperCase(), ...base64Forms(bytes)]),
  };
}
