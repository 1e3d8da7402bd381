import { classOfMethod } from '../../src/classify/classes';
import { CwError } from '../../src/diagnostics/error';
import { placeholderIn } from '../runs/placeholder';
import type { Run } from '../runs/runs';
import { type AwsKeys, keysFor } from './aws-keys';
import { isS3, type Signature, signAgain, signatureOf } from './aws-sign';
import type { Passage, Service, Use } from './service';
import type { Setup } from './setup';

const AWS_HOST = /\.(amazonaws\.(com|com\.cn|eu)|api\.aws|api\.amazonwebservices\.com\.cn)$/;
/** Names under amazonaws.com whose server is any customer's. */
const CUSTOMERS_HOST = /\.(execute-api|elb|compute(-1)?)\./;
const MINTS = /^(Assume|Get(Session|Federation|Authorization)Token|(Batch)?GetSecretValue|Decrypt|CreateAccessKey)/;
const READS = /^(Batch)?(Describe|List|Get|Head|Query|Scan|Search|Lookup|Filter|Validate)/;
const DESTROYS = /^(Batch)?(Delete|Terminate|Purge)/;

export const isAwsHost = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' && AWS_HOST.test(hostname) && !CUSTOMERS_HOST.test(hostname);

/** Every name that the request gives its operation, in the JSON, query and CBOR protocols. */
async function actionsOf({ headers, path, body }: Passage): Promise<string[]> {
  const form = headers['content-type']?.includes('x-www-form-urlencoded') ? await body.text() : '';
  const named = [form, path.split('?')[1]].flatMap((query) => new URLSearchParams(query).getAll('Action'));
  return [
    ...named,
    String(headers['x-amz-target'] ?? '')
      .split('.')
      .at(-1),
    /^\/service\/\w+\/operation\/(\w+)/.exec(path)?.[1],
  ].filter((name): name is string => Boolean(name));
}

async function classOf(passage: Passage, signature: Signature): Promise<Use['class']> {
  const { method, path, run, byTool } = passage;
  const { class: approved, command } = run.request.inspection;
  if (isS3(signature)) {
    if (method === 'POST') return /[?&]delete\b/.test(path) ? 'destructive' : 'write';
    return method === 'DELETE' && /[?&]uploadId=/.test(path) ? 'write' : classOfMethod(method);
  }
  const asApproved = approved === 'local' ? 'read' : approved === 'unknown' ? 'write' : approved;
  const [action, other] = await actionsOf(passage);
  if (other) return 'unknown';
  // A REST call does not name its operation, and many that only read are sent as a POST.
  if (!action) return byTool && method === 'POST' ? asApproved : classOfMethod(method);
  if (action.toLowerCase() === command[1]?.replaceAll('-', '')) return asApproved;
  if (MINTS.test(action)) return 'reveal';
  return READS.test(action) ? 'read' : DESTROYS.test(action) ? 'destructive' : 'write';
}

/** `endpoints` are the origins beside AWS's own that this run may use. */
export function awsService(run: Run, endpoints: string[], setup: Setup): Service {
  const isBound = (origin: URL): boolean => isAwsHost(origin) || endpoints.includes(origin.origin);
  const known = new Map<string, AwsKeys>();
  return {
    setup,
    opens: isBound,
    async use(passage) {
      const { origin, headers } = passage;
      const placeholder = placeholderIn(headers.authorization) ?? '';
      const profile = run.lent.get(placeholder)?.account;
      if (!profile) return undefined;
      if (!isBound(origin))
        throw new CwError('CW_HOST', `${origin.origin} is no endpoint of AWS or of the person's, so nothing was sent`);
      const signature = signatureOf(headers.authorization ?? '');
      if (!signature) throw new CwError('CW_SCOPE', 'only Signature Version 4 can be sealed', 'See docs/tools.md.');
      return {
        class: await classOf(passage, signature),
        async swap() {
          const lasting = known.get(profile);
          const keys = lasting && !lasting.Expiration ? lasting : await keysFor(run.request.call, profile);
          known.set(profile, keys);
          // The secret key is never sent. An error may quote the session token.
          const hidden = keys.SessionToken ? [[keys.SessionToken, placeholder] as [string, string]] : undefined;
          return { headers: await signAgain(passage, signature, keys), hidden, isData: true };
        },
      };
    },
  };
}
