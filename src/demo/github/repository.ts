import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { ReceivedRequest, Reply } from './http';

const GIT_ENVIRONMENT = { PATH: '/usr/bin:/bin', GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };
const PARTIAL_CLONE = ['-c', 'uploadpack.allowFilter=true', '-c', 'uploadpack.allowAnySHA1InWant=true'];

/** A bare repository on the server, which starts with one commit on `main`. */
export class Repository {
  constructor(
    readonly name: string,
    readonly isPrivate: boolean,
    readonly dir: string,
    private readonly gitProgram: string,
  ) {
    mkdirSync(dir, { recursive: true });
    this.git(['init', '--quiet', '--bare', '--template=', '--initial-branch=main']);
    this.commit('main', { 'README.md': `# ${name}\n` });
  }

  git(args: string[], input?: string): string {
    const options = { cwd: this.dir, env: GIT_ENVIRONMENT, input, stdio: 'pipe', encoding: 'utf8' } as const;
    return execFileSync(this.gitProgram, args, options).trim();
  }

  /** Object ids by full ref name. */
  refs(): Record<string, string> {
    const lines = this.git(['for-each-ref', '--format=%(refname) %(objectname)']).split('\n').filter(Boolean);
    return Object.fromEntries(lines.map((line) => line.split(' ')));
  }

  /** Adds a commit to a branch. A new branch starts from `main`. */
  commit(branch: string, files: Record<string, string>): void {
    const refs = this.refs();
    const parent = refs[`refs/heads/${branch}`] ?? refs['refs/heads/main'];
    const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}`;
    const commands = [
      `commit refs/heads/${branch}`,
      'committer Demo <demo@example.com> now',
      data(`Write ${Object.keys(files).join(', ')}`),
      ...(parent ? [`from ${parent}`] : []),
      ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\n${data(text)}`),
    ];
    this.git(['fast-import', '--quiet', '--date-format=now'], `${commands.join('\n')}\n`);
  }

  /** Runs `git http-backend` as a CGI program on the part of the path after the repository's name. */
  async serve(request: ReceivedRequest, subpath: string, account: string | undefined): Promise<Reply> {
    const backend = spawn(this.gitProgram, [...PARTIAL_CLONE, 'http-backend'], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {
        ...GIT_ENVIRONMENT,
        GIT_PROJECT_ROOT: this.dir,
        GIT_HTTP_EXPORT_ALL: '1',
        GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
        REMOTE_USER: account,
        REQUEST_METHOD: request.method,
        PATH_INFO: subpath,
        QUERY_STRING: request.query.toString(),
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      },
    });
    // A backend that refuses a request exits without reading it.
    backend.stdin.on('error', () => undefined).end(request.bytes);
    const output = await buffer(backend.stdout);
    const headEnd = output.indexOf('\r\n\r\n');
    const lines = output.subarray(0, headEnd).toString().split('\r\n');
    const { Status: status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    return { status: parseInt(status), headers, body: output.subarray(headEnd + 4) };
  }
}
