import { rules } from '@secretlint/secretlint-rule-preset-recommend';

export interface Match {
  /** What kind of secret it is, in words. */
  what: string;
  start: number;
  end: number;
}

/**
 * secretlint's rules, each with the words of a finding and with text that every match of it holds. Looking for that
 * text first spares most files all of the rules.
 */
export const LIBRARY_RULES: Record<string, [what: string, hint: string] | null> = {
  aws: ['AWS secret access key', '(?:ACCESS|[Aa]ccess)_?(?:KEY|[Kk]ey)'],
  npm: ['npm token', 'npm_'],
  slack: ['Slack token', String.raw`xox[a-z]-|xapp-|hooks\.slack`],
  openai: ['OpenAI API key', 'T3BlbkFJ'],
  anthropic: ['Anthropic API key', 'sk-ant-'],
  groq: ['Groq API key', 'gsk_'],
  huggingface: ['Hugging Face token', 'hf_'],
  linear: ['Linear API key', 'lin_api_'],
  notion: ['Notion token', 'ntn_'],
  privatekey: ['private key', 'PRIVATE KEY'],
  sendgrid: ['SendGrid API key', String.raw`SG\.`],
  shopify: ['Shopify token', 'shp(?:pa|ca|at|ss)_'],
  github: ['GitHub token', 'gh[pousr]_|github_pat_'],
  gitlab: ['GitLab token', 'glpat-'],
  grafana: ['Grafana token', 'glc_|glsa_'],
  '1password': ['1Password token', 'ops_ey'],
  'hashicorp-vault': ['HashiCorp Vault token', String.raw`hv[sbr]\.`],
  vercel: ['Vercel token', 'vc[piark]_'],
  databricks: ['Databricks token', 'dapi'],
  docker: ['Docker token', 'dckr_pat_'],
  figma: ['Figma token', 'figd_'],
  // These report a whole file or URL, where only the key or the password can be replaced. Other rules find those.
  gcp: null,
  basicauth: null,
  'database-connection-string': null,
  // A comment must not switch the search off.
  'filter-comments': null,
};

export const LIBRARY_RULE_NAMES = rules.map(({ meta }) => meta.id.replace('@secretlint/secretlint-rule-', ''));

interface Report {
  message: Record<string, string> | undefined;
  range: [number, number];
}

let reports: Report[] = [];
/** The rules run without secretlint's core, which sets each up again for every file and keeps a timing of each step. */
const context = {
  createTranslator: () => (_id: string, data: Report['message']) => data,
  report: (report: Report) => reports.push(report),
};

const ACTIVE = rules.flatMap((rule, index) => {
  const [what, hint] = LIBRARY_RULES[LIBRARY_RULE_NAMES[index] ?? ''] ?? [];
  return what && hint ? [{ what, hint: new RegExp(hint), handlers: rule.create(context as never, {}) }] : [];
});
const ANY_HINT = new RegExp(ACTIVE.map(({ hint }) => hint.source).join('|'));

/** `words` are the long words of `content`. */
export function libraryMatches(content: string, words: string): Match[] {
  if (!ANY_HINT.test(words)) return [];
  return ACTIVE.filter(({ hint }) => hint.test(words)).flatMap(({ what, handlers }) => {
    reports = [];
    void handlers.file?.({ content } as never);
    return reports.map(({ message, range: [from, to] }) => {
      // The AWS rule's range starts at the key's name.
      const start = message?.KEY ? Math.max(from, content.indexOf(message.KEY, from)) : from;
      return { what, start, end: start + to - from };
    });
  });
}
