import type { Environment } from '../classify/types';
import { attempt } from '../diagnostics/error';

/** By how a variable's name begins: services that take their key as it is, in an authentication header. */
const HOSTS: Record<string, string[]> = {
  GH: ['api.github.com', 'uploads.github.com', 'github.com'],
  GITHUB: ['api.github.com', 'uploads.github.com', 'github.com'],
  GITLAB: ['gitlab.com'],
  NPM: ['registry.npmjs.org'],
  ANTHROPIC: ['api.anthropic.com'],
  OPENAI: ['api.openai.com'],
  GEMINI: ['generativelanguage.googleapis.com'],
  OPENROUTER: ['openrouter.ai'],
  XAI: ['api.x.ai'],
  GROQ: ['api.groq.com'],
  MISTRAL: ['api.mistral.ai'],
  DEEPSEEK: ['api.deepseek.com'],
  HF: ['huggingface.co'],
  STRIPE: ['api.stripe.com'],
  SLACK: ['slack.com'],
  SENDGRID: ['api.sendgrid.com'],
  RESEND: ['api.resend.com'],
  SENTRY: ['sentry.io'],
  LINEAR: ['api.linear.app'],
  NOTION: ['api.notion.com'],
  VERCEL: ['api.vercel.com'],
  NETLIFY: ['api.netlify.com'],
  CLOUDFLARE: ['api.cloudflare.com'],
  DIGITALOCEAN: ['api.digitalocean.com'],
  HEROKU: ['api.heroku.com'],
};
/** Not `STRIPE_WEBHOOK_SECRET` or `GITHUB_APP_PRIVATE_KEY`, which a program computes with. */
const BEARER =
  /^([A-Z]+)_(?:(?:API|AUTH|ACCESS|PERSONAL_ACCESS|SECRET|BOT|USER|PRIVATE(?=_TOKEN))_)?(?:TOKEN|KEY|PAT)$/;
const ADDRESS_ENDINGS = ['BASE_URL', 'API_BASE', 'API_URL', 'URL', 'HOST', 'ENDPOINT'];

function hostOf(address: string | undefined): string[] {
  const host = address && attempt(() => new URL(address.includes('://') ? address : `https://${address}`).host);
  return host && /^[\w.-]+(:\d+)?$/.test(host) ? [host] : [];
}

/** Where the proxy may send this variable's value. An address beside it, such as `OPENAI_BASE_URL`, wins. */
export function hostsFor(variable: string, env: Environment): string[] {
  if (/^(GH|GITHUB)_ENTERPRISE_TOKEN$/.test(variable)) return hostOf(env.GH_HOST);
  const service = BEARER.exec(variable)?.[1] ?? '';
  const usual = HOSTS[service];
  // gh keeps these two for github.com, whatever GH_HOST says.
  if (!usual || service === 'GH' || service === 'GITHUB') return usual ?? [];
  const address = ADDRESS_ENDINGS.map((ending) => env[`${service}_${ending}`]).find(Boolean);
  return address ? hostOf(address) : usual;
}
