/** Judges a value by its name and its look. No pattern library: the harness hook runs this on file reads. */

const SECRET_WORD =
  /(?:^|_)(?:\w*(?:SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|APIKEY)S?|PASS|PWD|PW|KEYS?|PAT|AUTH|AUTHORIZATION|CREDENTIALS?|SALT|PEPPER|COOKIE)(?:_|$)/;
/** `AUTH_STRATEGY` and `TOKEN_REFRESH` only mention one. */
const ENDS_IN_SECRET_WORD =
  /(?:SECRET|TOKEN|PASS(?:WORD|WD|PHRASE)?|PWD?|KEY|PAT|CREDENTIAL|SALT|PEPPER)S?(?:_(?:\d+|BASE(?:64)?|B64|OLD|NEW|PROD\w*|DEV\w*|STAG\w*|TEST|LIVE|LOCAL))*$|^SECRET_|PASSWORD_/;
/** The name is about a secret, but its value is none. */
const ABOUT_A_SECRET =
  /_(?:ID|IDS|FILE|PATH|DIR|URL|URI|HOST|DOMAIN|PORT|ENDPOINT|NAME|USER|USERNAME|EMAIL|TYPE|MODE|METHOD|PROVIDER|DRIVER|BACKEND|HEADER|PREFIX|FORMAT|ALGORITHM|ALGO?|LENGTH|SIZE|LIMIT|COUNT|ROUNDS|TTL|TIMEOUT|EXPIRY|EXPIRES|EXPIRES_(?:IN|AT)|EXPIRATION|LIFETIME|AGE|SECONDS|MINUTES|DAYS|ENABLED|REQUIRED|ISSUER|AUDIENCE|SCOPES?|REGION|ARN|SOCK|STDIN|COMMAND|CMD|HELPER|STORE|VAR|VERSION|POLICY|REGEX|PATTERN|FINGERPRINT|HASH|TOKENS)$/;
const PUBLIC_NAME =
  /(?:^|_)(?:PUBLIC|PUBLISHABLE|ANON|SITE_KEY|(?:CACHE|SORT|PRIMARY|PARTITION|ROUTING|IDEMPOTENCY|PROJECT|GPG|RECV|INSTRUMENTATION|SOCKET|SESSION)_KEYS?$)|^(?:OLD)?PWD$|^STARSHIP_/;
const PLACEHOLDER =
  /^(?:true|false|yes|no|on|off|none|null|nil|undefined|0|1|todo|tbd|<.*>|\[.*\]|\.{3}|\*+)$|x{6}|\*{4}|\.{3}$|your[-_ ]|[-_ ]here$|change[-_ ]?(?:me|this)|replace[-_ ]?(?:me|with)|placeholder|redacted|EXAMPLE(?:KEY)?$/i;
/** Points at a value that is kept elsewhere. */
const INDIRECT =
  /(?:cw|op):\/\/|^encrypted:|^ENC\[|^arn:|\$\{[^}]+\}|\{\{.+\}\}|\{(?:env|file):|^\$\(|^\$[A-Z_][A-Z\d_]*$|^%\w+%$|^\[\w-\w/;
const FILE_PATH =
  /^(?:~|\.{1,2}|\$\w+)[/\\]|^[A-Za-z]:\\|^(?:\/[a-z._][\w.@-]*){2,}\/?$|^[\w./-]+\.(?:json|pem|key|crt|p12|txt)$/;

export const URL_PASSWORD = /:\/\/[^\s/:@"'`<>]{0,256}:([^\s/"'`<>]{1,256})@(?=[\w[])/dg;
const URL_TOKEN =
  /[?&;](?:\w*(?:token|key|secret|password)|sig)=[^&;\s]{8}|:\/\/\w{24,}@|hooks\.slack\.com\/services\/|\/api\/webhooks\//i;
const CONNECTION_PASSWORD = /;\s*(?:password|pwd|\w+key)=[^;]/i;
const TOKEN_PREFIX = /^(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox.-|npm_|hf_|AIza|SG\.)/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/;

/** `apiKey`, `api-key` and `api.key` all give `API_KEY`. */
export function constantCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/\W/g, '_')
    .toUpperCase();
}

export function suggestsSecret(key: string): boolean {
  const name = constantCase(key);
  const isPublic = PUBLIC_NAME.test(name) && !/SECRET|PASSWORD|PRIVATE/.test(name);
  return SECRET_WORD.test(name) && !ABOUT_A_SECRET.test(name) && !isPublic;
}

export const endsInSecretWord = (key: string): boolean => ENDS_IN_SECRET_WORD.test(constantCase(key));

/** Nothing, a stand-in such as `your-key-here`, or a pointer such as `${TOKEN}`. */
export function isStandIn(value: string): boolean {
  return value.trim() === '' || INDIRECT.test(value) || (value.length < 200 && PLACEHOLDER.test(value));
}

/** Made by a machine: it keeps changing between letters, capitals and digits, which words and identifiers do not. */
export function looksRandom(value: string): boolean {
  if (
    value.length < 16 ||
    /\s|\\[xu]|^[A-Z\d]+(?:_[A-Z\d]+){2}|^[\d.]+$|^(?:self|this)\./.test(value) ||
    new Set(value).size < 8
  )
    return false;
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  if (/^(?:[a-z\d]{24,}|[A-Z\d]{24,})$/.test(value) && runs.length >= 7) return true;
  const longestRuns = /\d/.test(value) ? 3.3 : 2.7;
  return runs.length >= 7 && runs.join('').length / runs.length < longestRuns;
}

/** For a variable in a `.env` file, a shell profile or a server's settings, where names can be trusted. */
export function isSecretSetting(key: string, value: string): boolean {
  if (PRIVATE_KEY.test(value)) return true;
  const passwords = [...value.matchAll(URL_PASSWORD)].map(([, password = '']) => password);
  if (passwords.some((password) => !isStandIn(password))) return true;
  if (isStandIn(value) || FILE_PATH.test(value)) return false;
  if (TOKEN_PREFIX.test(value) && looksRandom(value)) return true;
  if (URL_TOKEN.test(value) || CONNECTION_PASSWORD.test(value)) return true;
  if (!suggestsSecret(key) || /^https?:\/\//.test(value)) return false;
  return endsInSecretWord(key) || looksRandom(value.replace(/^(?:Bearer|Basic) /, ''));
}

/** Enough to recognise a value, and too little to help guess it. */
export function preview(value: string): string {
  const scheme = /^[a-z][a-z\d+]{1,15}:\/\//.exec(value)?.[0];
  return `${scheme ?? (looksRandom(value) || value.length >= 32 ? value.slice(0, 4) : '')}********`;
}
