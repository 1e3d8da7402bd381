import { Fingerprint, Plus } from 'lucide-react';
import { type ReactElement, useState } from 'react';
import { contained } from '../../../../gate/describe';
import type { PasskeyList } from '../../../../protocol/passkeys';
import { call } from '../../link';
import { ActionButton, perform } from '../../parts/actions';
import { Empty, Loaded, Panel, Table } from '../../parts/basics';
import { Field, Form } from '../../parts/form';
import { addPasskey } from '../../passkey';
import { useQuery } from '../../query';
import { Time } from '../../text';

const NOTE = 'With one, approving a destructive or revealing command, or loosening policy, takes your touch.';

async function register(value: (name: string) => string): Promise<string> {
  await addPasskey(value('name').trim());
  return 'Added the passkey. If you lose it, run `cw passkey reset`.';
}

async function setStrict(strict: boolean): Promise<string> {
  await call('passkeys.strict', { strict });
  return `Strict mode is ${strict ? 'on' : 'off'}.`;
}

function Registered({ passkeys, strict }: PasskeyList): ReactElement {
  return (
    <>
      <Table label="Passkeys" columns={['Name', 'Added', '']}>
        {passkeys.map(({ id, name, addedAt }) => (
          <tr key={id}>
            <th scope="row" className="wide">
              <strong>{contained(name)}</strong>
            </th>
            <td>
              <Time at={addedAt} />
            </td>
            <td className="end">
              <ActionButton
                look="ghost"
                label={`Remove ${name}`}
                action={async () => (await call('passkeys.remove', { id }), 'Removed the passkey.')}
              >
                Remove
              </ActionButton>
            </td>
          </tr>
        ))}
      </Table>
      <label className="setting">
        <input type="checkbox" role="switch" checked={strict} onChange={() => void perform(() => setStrict(!strict))} />
        <span>
          <strong>Strict mode</strong>{' '}
          <span className="quiet">Every approval needs a passkey, and there are no session grants.</span>
        </span>
      </label>
    </>
  );
}

export function Passkeys(): ReactElement {
  const [isAdding, setAdding] = useState(false);
  const add = (
    <button onClick={() => setAdding(true)}>
      <Plus /> Add a passkey
    </button>
  );
  return (
    <Panel title="Passkeys" note={NOTE} actions={add}>
      {isAdding && (
        <Form
          title="New passkey"
          submit="Register"
          onSubmit={register}
          onClose={() => setAdding(false)}
          blame={{ name: /name/ }}
        >
          <Field name="name" label="Name" initial="This computer" hint="A name of its own, of up to 60 characters." />
        </Form>
      )}
      <Loaded query={useQuery('passkeys.list', {})}>
        {(list) =>
          list.passkeys.length > 0 ? (
            <Registered {...list} />
          ) : (
            <Empty
              icon={Fingerprint}
              title="No passkey yet"
              text="Add a security key, a phone or a fingerprint reader. No program can give its signature for you."
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
