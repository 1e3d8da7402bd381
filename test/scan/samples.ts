import { createHash, generateKeyPairSync } from 'node:crypto';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
export const HEX = '0123456789abcdef';

/** Made-up and the same in every run. Built here, so that no file of the project holds anything shaped like a token. */
export function fake(seed: string, length: number, alphabet = ALPHANUMERIC): string {
  const bytes = createHash('shake256', { outputLength: length }).update(seed).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('');
}

export const githubToken = (seed: string): string => `ghp_${fake(seed, 36)}`;

export const privateKey = (): string =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' })
    .privateKey.export({ type: 'pkcs8', format: 'pem' })
    .toString()
    .trim();

/** By the words of the finding. */
export const TOKENS: [what: string, token: string][] = [
  ['GitHub token', githubToken('a')],
  ['GitHub token', `github_pat_${fake('b', 22)}_${fake('c', 59)}`],
  ['GitLab token', `glpat-${fake('d', 20)}`],
  ['npm token', `npm_${fake('e', 36)}`],
  ['Slack token', `xoxb-${fake('f', 12, '123456789')}-${fake('g', 12, '123456789')}-${fake('h', 24)}`],
  ['Slack token', `https://hooks.slack.com/services/T${fake('i', 8)}/B${fake('j', 8)}/${fake('k', 24)}`],
  ['OpenAI API key', `sk-proj-${fake('l', 74)}T3BlbkFJ${fake('m', 74)}`],
  ['Anthropic API key', `sk-ant-api03-${fake('n', 93)}AA`],
  ['Anthropic API key', `sk-ant-oat01-${fake('o', 95)}`],
  ['Groq API key', `gsk_${fake('p', 52)}`],
  ['Hugging Face token', `hf_${fake('q', 34, ALPHANUMERIC.slice(0, 52))}`],
  ['Linear API key', `lin_api_${fake('r', 40)}`],
  ['Notion token', `ntn_${fake('s', 11, '0123456789')}${fake('t', 35)}`],
  ['SendGrid API key', `SG.${fake('u', 22)}.${fake('v', 43)}`],
  ['Shopify token', `shpat_${fake('w', 32, HEX)}`],
  ['Grafana token', `glsa_${fake('x', 32)}_${fake('y', 8, HEX)}`],
  ['1Password token', `ops_${btoa(JSON.stringify({ secretKey: fake('z', 99) }))}`],
  ['HashiCorp Vault token', `hvs.${fake('A', 95)}`],
  ['Vercel token', `vcp_${fake('B', 40)}`],
  ['Databricks token', `dapi${fake('C', 32, HEX)}`],
  ['Docker token', `dckr_pat_${fake('D', 27)}`],
  ['Figma token', `figd_${fake('E', 40)}`],
  ['AWS access key ID', `AKIA${fake('F', 16, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567')}`],
  ['Stripe key', `sk_live_${fake('G', 24)}`],
  ['Google API key', `AIza${fake('H', 35)}`],
  ['OpenRouter API key', `sk-or-v1-${fake('I', 64, HEX)}`],
  ['PyPI token', `pypi-AgE${fake('J', 80)}`],
  ['DigitalOcean token', `dop_v1_${fake('K', 64, HEX)}`],
  ['age key', `AGE-SECRET-KEY-1${fake('L', 58, 'QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L')}`],
  ['private key', privateKey()],
];
