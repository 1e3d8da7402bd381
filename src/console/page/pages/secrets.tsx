import { KeyRound, Plus } from 'lucide-react';
import { type ReactElement, useState } from 'react';
import { contained } from '../../../gate/describe';
import { keyOf, type ListedSecret, type SecretKind } from '../../../secrets/types';
import { call } from '../link';
import { ActionButton } from '../parts/actions';
import { Badge, Empty, Loaded, Panel, Table } from '../parts/basics';
import { Field, Form } from '../parts/form';
import { useQuery } from '../query';
import { plural, shortPath, Time } from '../text';

type Edit = { kind: 'add' } | { kind: 'replace' | 'bind'; secret: ListedSecret };
type Value = (name: string) => string;

const KINDS: Partial<Record<SecretKind, string>> = { totp: 'One-time codes', op: '1Password' };
const BLAME = { hosts: /not a host/, project: /^the project/, name: /secret's name|secret named/, value: /./ };
const HOSTS_HINT = 'Exact hosts, with commas between them. The proxy sends it to no other.';
const MAX_ROWS = 200;

const hostsOf = (value: Value): string[] =>
  value('hosts')
    .split(/[\s,]+/)
    .filter(Boolean);
/** As `cw save` reads it: without the one line ending that copying adds. */
const valueOf = (value: Value): string => value('value').replace(/\r?\n$/, '');

async function add(value: Value): Promise<string> {
  const [name, project] = [value('name').trim(), value('project').trim() || undefined];
  await call('secrets.save', { secrets: [{ name, project, value: valueOf(value), hosts: hostsOf(value) }] });
  return `Saved ${name}.`;
}

function Editor({ edit, onClose }: { edit: Edit; onClose(): void }): ReactElement {
  const valueField = <Field name="value" label="Value" isSecret hint="It goes to the vault, and is not shown again." />;
  if (edit.kind === 'add') {
    return (
      <Form title="New secret" submit="Save" onSubmit={add} onClose={onClose} blame={BLAME}>
        <Field name="name" label="Name" placeholder="API_TOKEN" hint="As an environment variable is named." />
        {valueField}
        <Field name="hosts" label="Hosts (optional)" placeholder="api.example.com" hint={HOSTS_HINT} />
        <Field
          name="project"
          label="Project (optional)"
          placeholder="Every folder"
          hint="The full path of the folder that it belongs to."
        />
      </Form>
    );
  }
  const { name, project, kind, hosts, headers, queryFields, bodyFields } = edit.secret;
  if (edit.kind === 'bind') {
    const bind = async (value: Value): Promise<string> => {
      const bound = await call('secrets.bind', { name, project, hosts: hostsOf(value) });
      return `Bound ${name} to ${bound.hosts.join(', ') || 'no host'}.`;
    };
    return (
      <Form title={`Hosts of ${name}`} submit="Save" onSubmit={bind} onClose={onClose} blame={{ hosts: /./ }}>
        <Field name="hosts" label="Hosts" initial={hosts.join(', ')} placeholder="api.example.com" hint={HOSTS_HINT} />
      </Form>
    );
  }
  const replace = async (value: Value): Promise<string> => {
    const secret = { name, project, kind, hosts, headers, queryFields, bodyFields, value: valueOf(value) };
    await call('secrets.save', { secrets: [secret], force: true });
    return `Replaced ${name}.`;
  };
  return (
    <Form title={`Replace ${name}`} submit="Save" onSubmit={replace} onClose={onClose} blame={{ value: /./ }}>
      {valueField}
    </Form>
  );
}

function Row({ secret, onEdit }: { secret: ListedSecret; onEdit(edit: Edit): void }): ReactElement {
  const { name, project, kind, hosts, lastUsedAt } = secret;
  const remove = async (): Promise<string> => (
    await call('secrets.delete', { name, project, global: !project }),
    `Deleted ${name}.`
  );
  return (
    <tr>
      <th scope="row" className="wide">
        <strong className="mono">{name}</strong> {KINDS[kind] && <Badge>{KINDS[kind]}</Badge>}
        <p className="quiet">{project ? shortPath(project) : 'Every folder'}</p>
      </th>
      <td className="wide">{hosts.length > 0 ? contained(hosts.join(', ')) : <span className="quiet">None</span>}</td>
      <td>{lastUsedAt ? <Time at={lastUsedAt} /> : <span className="quiet">Never</span>}</td>
      <td className="end">
        <span className="actions">
          <button
            className="ghost"
            aria-label={`Bind ${name} to hosts`}
            onClick={() => onEdit({ kind: 'bind', secret })}
          >
            Bind
          </button>
          <button className="ghost" aria-label={`Replace ${name}`} onClick={() => onEdit({ kind: 'replace', secret })}>
            Replace
          </button>
          <ActionButton look="ghost" label={`Delete ${name}`} question="For good?" action={remove}>
            Delete
          </ActionButton>
        </span>
      </td>
    </tr>
  );
}

export function Secrets(): ReactElement {
  const query = useQuery('page.secrets', {}, 'audit');
  const [edit, setEdit] = useState<Edit>();
  const [search, setSearch] = useState('');
  const all = query.data ?? [];
  const found = all.filter(({ name, project, hosts }) =>
    [name, project, ...hosts].join(' ').toLowerCase().includes(search.toLowerCase()),
  );
  const actions = (
    <>
      {(all.length > 8 || search) && (
        <input
          type="search"
          aria-label="Find a secret"
          placeholder="Find a secret"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      )}
      <button className={edit ? undefined : 'primary'} onClick={() => setEdit({ kind: 'add' })}>
        <Plus /> Add a secret
      </button>
    </>
  );
  return (
    <Panel title={all.length > 0 ? plural(all.length, 'secret') : 'In the vault'} actions={actions}>
      {edit && <Editor key={JSON.stringify(edit)} edit={edit} onClose={() => setEdit(undefined)} />}
      <Loaded query={query}>
        {() =>
          all.length === 0 ? (
            <Empty
              icon={KeyRound}
              title="No secrets yet"
              text="Add one, then use it without showing it: `cw inject +API_TOKEN -- npm start`."
            />
          ) : (
            <Table label="Secrets" columns={['Name', 'Hosts', 'Last use', '']}>
              {found.slice(0, MAX_ROWS).map((secret) => (
                <Row key={keyOf(secret)} secret={secret} onEdit={setEdit} />
              ))}
            </Table>
          )
        }
      </Loaded>
      {found.length > MAX_ROWS && (
        <p className="legend">{plural(found.length - MAX_ROWS, 'more secret')}. Search to find them.</p>
      )}
      {search && found.length === 0 && <p className="legend">No secret matches.</p>}
    </Panel>
  );
}
