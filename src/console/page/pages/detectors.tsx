import type { ReactElement } from 'react';
export function Detectors(): ReactElement {
  return <></>;
}
